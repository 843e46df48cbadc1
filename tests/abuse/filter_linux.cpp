// paddock-test-filter PROGRAM [ARG...]
// Runs the program under a system call filter like an old container runtime's, which knows no newer call.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <utility>
#include <vector>

int main(int argc, char** argv) {
  // The C library itself can start no thread if `clone3` fails in any other way.
  const std::vector<std::pair<unsigned, unsigned>> refusals{{SYS_clone3, ENOSYS},
                                                            {SYS_pidfd_open, EPERM},
                                                            {SYS_pidfd_send_signal, EPERM},
                                                            {SYS_close_range, EPERM}};
  std::vector<sock_filter> code{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const auto& [call, error] : refusals) {
    code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error));
  }
  code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog filter{.len = static_cast<unsigned short>(code.size()), .filter = code.data()};
  const bool filtered = prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
  if (argc > 1 && filtered && syscall(SYS_pidfd_open, getpid(), 0) < 0) execvp(argv[1], argv + 1);
  std::perror("paddock-test-filter");
  return 1;
}
