#pragma once

#include <paddock/error.hpp>
#include <string>

#include "os/process/process.hpp"

namespace paddock::containment::systemd {

/// Asks the manager behind that private socket for a delegated scope that holds `member`, and waits until it
/// says that the scope is active. It can block for ever.
///
/// A refusal, or a manager that goes away, is `containment_unavailable`.
Result<void> start_scope(const std::string& socket, const std::string& unit, os::Pid member);

tl::unexpected<Error> untrusted(const std::string& why);

}  // namespace paddock::containment::systemd
