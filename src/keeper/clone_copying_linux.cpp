#include <sys/syscall.h>
#include <unistd.h>

#include "keeper/clone_linux.hpp"

namespace paddock::keeper {

pid_t clone_and_run(clone_args arguments, ChildTask& task) {
  const auto pid = static_cast<pid_t>(::syscall(SYS_clone3, &arguments, sizeof arguments));
  if (pid == 0) task.run(task.placed);
  return pid;
}

pid_t fork_and_run(ChildTask& task) {
  const pid_t pid = ::fork();
  if (pid == 0) task.run(task.placed);
  return pid;
}

}  // namespace paddock::keeper
