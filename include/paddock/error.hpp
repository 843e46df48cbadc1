#pragma once

#include <string>
#include <string_view>
#include <system_error>
#include <tl/expected.hpp>

namespace paddock {

/// Later releases may add codes, so a `switch` over them needs a `default`.
enum class ErrorCode {
  invalid_argument,
  program_not_found,
  program_not_executable,
  bad_folder,
  containment_unavailable,  ///< The containment that was asked for by name does not work here.
  cap_unenforceable,        ///< A memory or process cap that this machine would ignore.
  untrusted_manager,        ///< The service manager gave an answer that cannot be believed.
  keeper_missing,
  limit_reached,
  unknown_id,
  wrong_owner,
  refused,  ///< The request does not fit the present state, as with input to a terminal that has exited.
  shut_down,
  system,  ///< The operating system refused: out of descriptors, processes or memory, say.
};

struct Error {
  ErrorCode code = ErrorCode::system;
  std::string message{};  ///< Names the cause, for a person or a model to read.
  std::errc cause{};      ///< What the operating system said, if it was asked; else 0.
};

template <class T>
using Result = tl::expected<T, Error>;

/// As it is spelled above.
std::string_view name(ErrorCode code);

}  // namespace paddock
