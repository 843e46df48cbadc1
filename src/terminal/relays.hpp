#pragma once

// Programs that pass a terminal on to somewhere that the kernel does not show us, by the names of their
// processes.

#include <algorithm>
#include <array>
#include <string_view>

namespace paddock::terminal {

/// Its server reads the terminal for it.
inline bool is_multiplexer(std::string_view name) {
  return name.starts_with("tmux") || name == "screen" || name == "zellij";
}

/// It waits for the terminal whatever the far end is doing.
inline bool is_remote_client(std::string_view name) {
  constexpr auto names =
      std::to_array<std::string_view>({"ssh", "mosh-client", "telnet", "dbclient", "docker", "podman",
                                       "kubectl", "lxc", "incus", "adb", "nc", "socat"});
  return std::ranges::count(names, name) != 0;
}

}  // namespace paddock::terminal
