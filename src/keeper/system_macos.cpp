#include <unistd.h>

#include <csignal>

#include "keeper/posix.hpp"
#include "os/host/title.hpp"

namespace paddock::keeper {

// Nothing signals a process when its parent dies. So a keeper that a command has stopped, and whose host then
// dies, stays stopped.
void shield() {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int heard : heard_signals) sigdelset(&blocked, heard);
  ::sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

os::Pid take_pending_termination() { return 0; }

void take_name(const char* name) { os::set_title(name); }

pid_t start_child(os::Native /*cgroup*/, ChildTask& task) {
  const pid_t pid = ::fork();
  if (pid == 0) task.run(true);
  return pid;
}

}  // namespace paddock::keeper
