#pragma once

#include <cstdint>
#include <set>

#include "os/process/process.hpp"

namespace paddock::os {

/// The TCP ports, of IPv4 and IPv6, on which these processes listen. It reads the kernel's tables, connects
/// to nothing, and may block. A process that we may not inspect, such as another user's, shows none.
std::set<std::uint16_t> listening_ports(const ProcessTable& processes);

}  // namespace paddock::os
