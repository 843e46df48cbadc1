#pragma once

// What the keeper's POSIX bodies share, and the few things that each system does its own way.

#include <sys/types.h>

#include <functional>

#include "keeper/host_link.hpp"

namespace paddock::keeper {

struct HostLink::Platform {
  os::Handle socket;
  os::Pid host_pid = 0;
  os::Handle host_process;
  os::Handle alarm;                    ///< Becomes readable when a signal has come.
  os::Handle alarm_bell;               ///< Its other end.
  bool children_were_ignored = false;  ///< SIGCHLD was ignored at our start, and should be in the command.
};

/// Blocks all signals but SIGCHLD and SIGCONT, and arranges what the system offers to outlast the host.
void shield();

/// Runs `child` in a new process, which may share our memory until it execs. Its argument says whether it was
/// born in `cgroup`, or has yet to move there. Returns the pid, or -1 with `errno`.
pid_t start_child(os::Native cgroup, const std::function<void(bool placed)>& child);

}  // namespace paddock::keeper
