#include "contract/fault_injector_linux.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <map>
#include <set>
#include <system_error>

#include "support/support.hpp"

namespace paddock::test {
namespace {

#define CALL(name) {SYS_##name, #name}

const std::map<int, const char*>& fallible_calls() {
  static const std::map<int, const char*> calls{
      CALL(socketpair), CALL(pipe2),   CALL(memfd_create), CALL(openat),      CALL(mkdirat),   CALL(clone),
      CALL(clone3),     CALL(execve),  CALL(pidfd_open),   CALL(signalfd4),   CALL(epoll_ctl), CALL(prctl),
      CALL(sendmsg),    CALL(recvmsg), CALL(sendto),       CALL(recvfrom),    CALL(setsid),    CALL(setpgid),
      CALL(chdir),      CALL(fchdir),  CALL(dup3),         CALL(close_range), OLDER_CALLS};
  return calls;
}

/// Applies to the calling thread and all that it starts. Returns the descriptor on which calls are answered.
int divert_fallible_calls() {
  const sock_filter load_call = BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr));
  // UBSan tests an address by writing it to a pipe, which it alone makes without flags. A diverted call can
  // be interrupted by a signal, and it would take that for a bad address.
  std::vector<sock_filter> code{
      load_call,
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pipe2, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args) + sizeof(__u64)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      load_call};
  for (const auto& [number, name] : fallible_calls()) {
    code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<unsigned>(number), 0, 1));
    code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF));
  }
  code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog filter{.len = static_cast<unsigned short>(code.size()), .filter = code.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  const long listener =
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter);
  return listener < 0 ? -errno : static_cast<int>(listener);
}

bool runs_program(unsigned pid, const std::filesystem::path& program) {
  std::error_code gone;
  return std::filesystem::equivalent("/proc/" + std::to_string(pid) + "/exe", program, gone);
}

}  // namespace

std::vector<std::string> fallible_call_names() {
  std::vector<std::string> names;
  names.reserve(fallible_calls().size());
  for (const auto& [number, name] : fallible_calls()) names.emplace_back(name);
  return names;
}

FaultReport run_with_fault(const std::string& name, int nth, const std::filesystem::path& program,
                           const std::function<void(const FaultWindow&)>& work) {
  std::atomic<bool> window_open = false;
  Delivery<int> diverted;
  auto worker = std::async(std::launch::async, [&] {
    const int result = divert_fallible_calls();
    diverted(result);
    if (result < 0) return;
    work([&](const std::function<void()>& inside) {
      window_open = true;
      inside();
      window_open = false;
    });
  });
  pollfd listener{.fd = diverted.take(), .events = POLLIN, .revents = 0};
  if (listener.fd < 0) throw std::system_error(-listener.fd, std::generic_category(), "seccomp");

  FaultReport report;
  std::set<unsigned> program_ids;
  int calls = 0;
  // The listener hangs up when the last thread or process under the filter is gone.
  while (poll(&listener, 1, static_cast<int>((2 * patience).count())) > 0 &&
         (listener.revents & POLLHUP) == 0) {
    seccomp_notif call{};
    if (ioctl(listener.fd, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) continue;  // Its caller was killed.
    seccomp_notif_resp answer{.id = call.id, .val = 0, .error = 0, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    if (runs_program(call.pid, program)) {
      program_ids.insert(call.pid);
    } else if (window_open && fallible_calls().at(call.data.nr) == name && ++calls == nth) {
      report.injected = true;
      answer.error = -ENOMEM;
      answer.flags = 0;
    }
    ioctl(listener.fd, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
  report.all_ended = (listener.revents & POLLHUP) != 0;
  report.program_runs = program_ids.size();
  close(listener.fd);
  worker.get();
  return report;
}

}  // namespace paddock::test
