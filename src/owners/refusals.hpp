#pragma once

#include <string>

#include "base/failure.hpp"
#include "text/utf8.hpp"

namespace paddock::owners {

inline constexpr std::string_view archived_reason = "session archived";

/// `noun` is "job" or "terminal".
inline tl::unexpected<Error> unknown(const std::string& noun, const std::string& id) {
  return fail(ErrorCode::unknown_id, "unknown " + noun + " " + text::one_line(id));
}

inline tl::unexpected<Error> not_yours(const std::string& noun, const std::string& id) {
  return fail(ErrorCode::wrong_owner, noun + " " + id + " belongs to another session");
}

}  // namespace paddock::owners
