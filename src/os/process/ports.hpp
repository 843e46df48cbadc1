#pragma once

// TCP listeners, of IPv4 and IPv6. These read the kernel's tables, connect to nothing, and may block.

#include <cstdint>
#include <set>

#include "os/process/process.hpp"

namespace paddock::os {

struct Listener {
  std::uint16_t port = 0;
  std::uint64_t identity =
      0;  ///< Tells it from an earlier one on that port: the socket's, or its holder's pid.
  auto operator<=>(const Listener&) const = default;
};

struct Listeners {
  std::set<Listener> seen{};
  bool are_some_hidden = false;  ///< We may not inspect one of the processes, such as another user's.
};
Listeners listeners_among(const ProcessTable& processes);

inline std::set<std::uint16_t> listening_ports(const ProcessTable& processes) {
  std::set<std::uint16_t> ports;
  for (const Listener& listener : listeners_among(processes).seen) ports.insert(listener.port);
  return ports;
}

/// Whether any process of the machine listens there. Nothing if that cannot be known.
std::optional<bool> is_port_taken(std::uint16_t port);

}  // namespace paddock::os
