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
  const std::error_condition portable = cause.default_error_condition();
  const int number = portable.category() == std::generic_category() ? portable.value() : 0;
  return fail({code, "cannot " + action + ": " + cause.message(), static_cast<std::errc>(number)});
}

}  // namespace paddock::os
