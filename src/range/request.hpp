#pragma once

#include <optional>
#include <paddock/command.hpp>
#include <paddock/error.hpp>
#include <string>
#include <vector>

#include "os/system/handle.hpp"
#include "wire/wire.hpp"

namespace paddock::range {

/// A command that has been checked and has its streams: all that a launch needs.
struct Request {
  wire::Launch order{};
  std::vector<os::Handle> handles{};  ///< For the command.
  os::Handle out{};                   ///< The host's ends, where there are any.
  os::Handle err{};
  os::Handle in{};
  std::string input{};
  std::optional<Duration> timeout{};
};

/// Checks the command, and fixes its folder and environment as they are now. The streams are left to the
/// caller.
Result<Request> describe(const Command& command, wire::Attachment attachment);

/// The same, with pipes. An empty `shell` means the system's.
Result<Request> with_pipes(const Command& command, const std::string& shell, bool separate_stderr);

/// Has `shell` run `script`, each in the system's own way. The three streams must be there already.
Result<void> add_script(Request& request, const std::string& script, const std::string& shell);

}  // namespace paddock::range
