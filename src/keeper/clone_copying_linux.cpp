#include <sys/syscall.h>
#include <unistd.h>

#include "keeper/clone_linux.hpp"

namespace paddock::keeper {

pid_t clone_and_run(clone_args arguments, const std::function<void()>& child) {
  const auto pid = static_cast<pid_t>(::syscall(SYS_clone3, &arguments, sizeof arguments));
  if (pid == 0) child();
  return pid;
}

}  // namespace paddock::keeper
