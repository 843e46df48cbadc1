// A kqueue for processes. One that awaits a single exit becomes a pidfd. Linux tells the unprivileged of no
// fork, so one that awaits forks becomes a timer, at which the watched are compared with how they were.
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <cerrno>
#include <map>

#include "darwin/darwin.hpp"
#include "darwin/proc.hpp"

namespace {

/// Only a keeper awaits forks. It has one thread, and one such queue.
std::map<int, std::string> watched;

/// Differs after a fork or an exec. Empty after the exit.
std::string appearance(int pid) {
  const auto stat = darwin::Stat::read(pid);
  if (!stat || stat->is_zombie()) return {};
  return std::to_string(stat->field(26)) + ":" +
         darwin::proc_file(pid, "task/" + std::to_string(pid) + "/children");
}

int await_exit(int queue, int pid) {
  const auto process = static_cast<int>(syscall(SYS_pidfd_open, pid, 0));
  if (process < 0) return -1;
  const int result = dup3(process, queue, O_CLOEXEC);
  close(process);
  return result < 0 ? -1 : 0;
}

int add(int queue, const struct kevent& change) {
  const auto pid = static_cast<int>(change.ident);
  const std::string now = appearance(pid);
  if (now.empty()) {
    errno = ESRCH;
    return -1;
  }
  if ((change.fflags & NOTE_FORK) == 0) return await_exit(queue, pid);
  watched.try_emplace(pid, now);
  constexpr timespec period{.tv_sec = 0, .tv_nsec = 3'000'000};
  const itimerspec ticks{period, period};
  return timerfd_settime(queue, 0, &ticks, nullptr);
}

}  // namespace

int kqueue() {
  if (!darwin::refuses("kqueue")) return timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
  errno = EPERM;
  return -1;
}

int kevent(int queue, const struct kevent* changes, int change_count, struct kevent* events, int room,
           const timespec* /*patience*/) {
  if (change_count > 0) return add(queue, *changes);
  std::uint64_t ticks = 0;
  [[maybe_unused]] const auto ticked = read(queue, &ticks, sizeof ticks);
  int count = 0;
  for (auto& [pid, before] : watched) {
    const std::string now = appearance(pid);
    if (now == before || count == room) continue;
    before = now;
    EV_SET(&events[count++], static_cast<std::uintptr_t>(pid), EVFILT_PROC, 0,
           now.empty() ? NOTE_EXIT : NOTE_FORK, 0, nullptr);
  }
  std::erase_if(watched, [](const auto& process) { return process.second.empty(); });
  return count;
}
