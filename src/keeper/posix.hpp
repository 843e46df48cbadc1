#pragma once

// What the keeper's POSIX bodies share, and the few things that each system does its own way.

#include <sys/types.h>

#include <csignal>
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

inline constexpr auto heard_signals = {SIGCHLD, SIGCONT, SIGURG};
/// Blocks all other signals, and arranges what the system offers to outlast the host.
void shield();
/// Who has sent the TERM that is pending, which it takes. 0 if there is none, or the system cannot say.
os::Pid take_pending_termination();
/// For a copy of this program that has another job. It sets the title, and the name where that can be set.
void take_name(const char* name);

/// What a new process runs. It must not return, and must outlive the child's exec or exit.
struct ChildTask {
  /// The argument says whether the process was born in its cgroup, or has yet to move there.
  std::function<void(bool placed)> run;
  bool placed = false;
};

/// Returns at once with the pid, or -1 with `errno`. Until it execs or exits, the child may share our memory,
/// `errno` included. So meanwhile the caller must make no call that can set that.
pid_t start_child(os::Native cgroup, ChildTask& task);

}  // namespace paddock::keeper
