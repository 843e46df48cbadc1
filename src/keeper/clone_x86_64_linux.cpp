// Copying even a keeper's page tables costs a fifth of a short command's time. A child that shares our memory
// needs a stack of its own, though, and the C library has no call that gives it one and a cgroup too.
// This is `vfork` without its sleep, from which nothing could wake the keeper to stop a start that stalls.

#include <sched.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <cstdint>

#include "keeper/clone_linux.hpp"

namespace paddock::keeper {
namespace {

/// One is enough: the keeper starts no other child until this one has left it.
alignas(16) std::array<char, std::size_t{64} << 10> child_stack;

int run_task(void* argument) {
  const auto& task = *static_cast<const ChildTask*>(argument);
  task.run(task.placed);
  return 0;
}

}  // namespace

pid_t fork_and_run(ChildTask& task) {
  return ::clone(run_task, child_stack.data() + child_stack.size(), CLONE_VM | SIGCHLD, &task);
}

pid_t clone_and_run(clone_args arguments, ChildTask& task) {
  arguments.flags |= CLONE_VM;
  arguments.stack = reinterpret_cast<std::uintptr_t>(child_stack.data());
  arguments.stack_size = child_stack.size();

  long result = SYS_clone3;
  asm volatile(
      "syscall\n"
      "test %%rax, %%rax\n"
      "jnz 1f\n"
      "mov %[child], %%rdi\n"
      "call *%[run]\n"
      "ud2\n"
      "1:"
      : "+a"(result)
      : "D"(&arguments), "S"(sizeof arguments), [child] "d"(&task), [run] "b"(&run_task)
      : "rcx", "r11", "cc", "memory");
  return static_cast<pid_t>(result);
}

}  // namespace paddock::keeper
