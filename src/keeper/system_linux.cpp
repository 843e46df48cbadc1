#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/titles.hpp"
#include "keeper/clone_linux.hpp"
#include "keeper/posix.hpp"
#include "os/host/title.hpp"
#include "os/process/signal_posix.hpp"

namespace paddock::keeper {

void shield() {
  // The C library keeps signals 32 and 33 out of reach, and its posix_spawn leaves them ignored, which the
  // command would inherit. So these calls go straight to the kernel.
  std::uint64_t mask = ~std::uint64_t{0};
  for (const int heard : heard_signals) mask &= ~(std::uint64_t{1} << (heard - 1));
  ::syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
  const std::array<std::uint64_t, 4> default_action{};
  for (const int reserved : {32, 33})
    ::syscall(SYS_rt_sigaction, reserved, &default_action, nullptr, sizeof mask);
  // A keeper that a command has stopped must still see its host die. This also fires when the thread that
  // started us ends, which does no harm.
  ::prctl(PR_SET_PDEATHSIG, SIGCONT);
  // One that was started through a descriptor is named after its number.
  ::prctl(PR_SET_NAME, titles::keeper);
}

os::Pid take_pending_termination() {
  const sigset_t only = os::signal_set({SIGTERM});
  siginfo_t origin{};
  const timespec no_wait{};
  return ::sigtimedwait(&only, &origin, &no_wait) == SIGTERM ? origin.si_pid : 0;
}

void take_name(const char* name) {
  os::set_title(name);
  ::prctl(PR_SET_NAME, name);
}

pid_t start_child(os::Native cgroup, ChildTask& task) {
  task.placed = true;
  if (cgroup != os::no_handle) {
    // Being born in the cgroup spares the milliseconds that a move can take.
    clone_args arguments{};
    arguments.flags = CLONE_INTO_CGROUP;
    arguments.exit_signal = SIGCHLD;
    arguments.cgroup = static_cast<std::uint64_t>(cgroup);
    if (const pid_t pid = clone_and_run(arguments, task); pid > 0) return pid;
    // Linux is older than 5.7, or a container's filter refuses the call. Any other cause will show again.
    task.placed = false;
  }
  return fork_and_run(task);
}

}  // namespace paddock::keeper
