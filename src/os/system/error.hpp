#pragma once

#include <string>
#include <system_error>

#include "base/failure.hpp"

namespace paddock::os {

/// `errno`, or `GetLastError()`.
std::error_code last_error();

/// "cannot <action>: <the system's words>"
inline tl::unexpected<Error> cannot(const std::string& action, std::error_code cause = last_error(),
                                    ErrorCode code = ErrorCode::system) {
  return fail(code, "cannot " + action + ": " + cause.message());
}

}  // namespace paddock::os
