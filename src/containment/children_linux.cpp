#include "containment/children_linux.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include "os/process/proc_linux.hpp"
#include "os/process/signal_posix.hpp"
#include "os/process/traces.hpp"

namespace paddock::containment {

bool is_child(os::Pid pid) {
  siginfo_t unused{};
  return pid > 1 &&
         ::waitid(P_PID, static_cast<id_t>(pid), &unused, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

os::Pid group_within_range(os::Pid child) {
  const auto pid = static_cast<pid_t>(child);
  const pid_t group = ::getpgid(pid);
  const pid_t session = ::getsid(pid);
  return group == pid || (group > 0 && session != ::getsid(0) && session != os::first_session()) ? group : 0;
}

void kill_child(os::Pid child) {
  ::kill(static_cast<pid_t>(child), SIGKILL);
  os::send_to_group(group_within_range(child), {os::Signal::kill});
}

void kill_newest_children(const std::function<bool(os::Pid)>& is_target) {
  constexpr os::Pid span = 64;
  const os::Pid newest = os::newest_pid();
  for (os::Pid pid = newest - span; pid <= newest + span; ++pid) {
    if (is_child(pid) && is_target(pid)) kill_child(pid);
  }
}

}  // namespace paddock::containment
