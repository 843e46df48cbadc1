// Copying even a keeper's page tables costs a fifth of a short command's time. A child that shares our memory
// needs a stack of its own, though, and the C library has no call that gives it one and a cgroup too.

#include <sys/syscall.h>

#include <array>
#include <cstdint>

#include "keeper/clone_linux.hpp"

namespace paddock::keeper {

pid_t clone_and_run(clone_args arguments, const std::function<void()>& child) {
  // One is enough: we sleep until the child has left it.
  alignas(16) static std::array<char, std::size_t{64} << 10> stack;
  arguments.flags |= CLONE_VM | CLONE_VFORK;
  arguments.stack = reinterpret_cast<std::uintptr_t>(stack.data());
  arguments.stack_size = stack.size();
  void (*const run)(const std::function<void()>*) = [](const std::function<void()>* body) { (*body)(); };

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
      : "D"(&arguments), "S"(sizeof arguments), [child] "d"(&child), [run] "b"(run)
      : "rcx", "r11", "cc", "memory");
  return static_cast<pid_t>(result);
}

}  // namespace paddock::keeper
