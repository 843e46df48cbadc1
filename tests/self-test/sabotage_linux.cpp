// paddock-test-sabotage subreaper|mark PROGRAM [ARG...]
// Runs the program on a kernel that says yes to what a containment needs, and does not do it.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <string_view>
#include <vector>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  struct Call {
    unsigned number;
    unsigned argument_index;
    unsigned argument;
  };
  const Call call = std::string_view(argv[1]) == "subreaper" ? Call{SYS_prctl, 0, PR_SET_CHILD_SUBREAPER}
                                                             : Call{SYS_prlimit64, 1, RLIMIT_LOCKS};
  const auto argument_at = [](unsigned index) {
    return static_cast<unsigned>(offsetof(seccomp_data, args) + 8 * index);
  };
  // A `prlimit` that only reads, and so has a fourth argument, is let through.
  std::vector<sock_filter> code{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call.number, 0, 5),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, argument_at(call.argument_index)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call.argument, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, argument_at(3)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, call.number == SYS_prctl ? __u8{0} : __u8{1}),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog filter{.len = static_cast<unsigned short>(code.size()), .filter = code.data()};
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0) execvp(argv[2], argv + 2);
  std::perror("paddock-test-sabotage");
  return 2;
}
