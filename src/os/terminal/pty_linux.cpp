// Whether a process waits for a terminal: the system call that it sleeps in, and the descriptors that this
// names.

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>

#include "os/process/proc_linux.hpp"
#include "os/process/signal_posix.hpp"
#include "os/system/posix.hpp"
#include "os/terminal/pty.hpp"
#include "os/terminal/pty_posix.hpp"
#include "text/strings.hpp"

namespace paddock::os {
namespace {

enum class Sleep { other, read, select, poll, epoll };

Sleep kind_of(long call) {
  switch (call) {
    case SYS_read:
    case SYS_readv:
    case SYS_splice: return Sleep::read;
    case SYS_pselect6: return Sleep::select;
    case SYS_ppoll: return Sleep::poll;
    case SYS_epoll_pwait: return Sleep::epoll;
#ifdef SYS_select  // Newer architectures have only the calls above.
    case SYS_select: return Sleep::select;
    case SYS_poll: return Sleep::poll;
    case SYS_epoll_wait: return Sleep::epoll;
#endif
    default: return Sleep::other;
  }
}

template <class T>
std::vector<T> read_memory(Pid pid, std::uint64_t address, std::uint64_t count) {
  std::vector<T> items(std::min<std::uint64_t>(count, 1024));
  const Handle memory = open_file(proc_path(pid, "mem"), O_RDONLY);
  const auto size = ::pread(memory.fd(), items.data(), items.size() * sizeof(T), static_cast<off_t>(address));
  items.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)) / sizeof(T));
  return items;
}

/// The descriptors that a line of /proc/PID/syscall waits to read.
std::vector<std::uint64_t> awaited_descriptors(Pid pid, std::string_view line) {
  const auto words = text::split(line, ' ');
  if (words.size() < 4) return {};
  const auto argument = [&](std::size_t index) {
    return text::to_number<std::uint64_t>(words[index + 1].substr(2), 16).value_or(0);
  };
  std::vector<std::uint64_t> found;
  switch (kind_of(text::to_number<long>(words[0]).value_or(-1))) {
    case Sleep::read: return {argument(0)};
    case Sleep::select: {
      const auto set = read_memory<std::uint8_t>(pid, argument(1), (argument(0) + 7) / 8);
      for (std::size_t fd = 0; fd < set.size() * 8; ++fd) {
        if ((set[fd / 8] >> fd % 8 & 1) != 0) found.push_back(fd);
      }
      break;
    }
    case Sleep::poll:
      for (const pollfd& entry : read_memory<pollfd>(pid, argument(0), argument(1))) {
        if ((entry.events & POLLIN) != 0) found.push_back(static_cast<std::uint64_t>(entry.fd));
      }
      break;
    case Sleep::epoll: {
      const std::string facts =
          read_file(proc_path(pid, "fdinfo/" + std::to_string(argument(0)))).value_or("");
      for (const auto entry : text::split(facts, '\n')) {
        const auto field = text::split(entry, ' ');  // tfd: 0 events: 19 data: ...
        if (field.size() > 3 && field[0] == "tfd:" &&
            (text::to_number<unsigned>(field[3], 16).value_or(0) & POLLIN) != 0) {
          found.push_back(text::to_number<std::uint64_t>(field[1]).value_or(0));
        }
      }
      break;
    }
    case Sleep::other: break;
  }
  return found;
}

bool is_terminal(Pid pid, std::uint64_t fd, dev_t terminal) {
  const dev_t controlling = makedev(5, 0);
  struct stat facts{};
  return ::stat(proc_path(pid, "fd/" + std::to_string(fd)).c_str(), &facts) == 0 && S_ISCHR(facts.st_mode) &&
         (facts.st_rdev == terminal || facts.st_rdev == controlling);
}

/// The terminal whose master that descriptor is, if it is one.
std::optional<dev_t> far_side(Pid pid, std::uint64_t fd) {
  constexpr std::string_view key = "tty-index:\t";
  constexpr unsigned pty_major = 136;
  const std::string facts = read_file(proc_path(pid, "fdinfo/" + std::to_string(fd))).value_or("");
  const std::size_t at = facts.find(key);
  if (at == std::string::npos) return std::nullopt;
  const auto index = text::to_number<unsigned>(text::trim(std::string_view(facts).substr(at + key.size())));
  return index ? std::optional(makedev(pty_major, *index)) : std::nullopt;
}

/// What the foreground work behind a relay does with its own terminal. Nothing if the process is no relay.
std::optional<Pty::Awaited> look_behind(Pid pid, const std::vector<std::uint64_t>& descriptors,
                                        const ProcessTable& members) {
  for (const std::uint64_t fd : descriptors) {
    const auto inner = far_side(pid, fd);
    if (!inner) continue;
    const auto below =
        with_descendants(members, [&](const ProcessEntry& entry) { return entry.parent == pid; });
    const Pty::Awaited awaited = Pty::is_awaited_by(*inner, below, below);
    return awaited == Pty::Awaited::no ? Pty::Awaited::for_relaying : awaited;
  }
  return std::nullopt;
}

}  // namespace

std::size_t longest_terminal_line() { return 4095; }

Pty::Awaited Pty::is_awaited_by(std::uint64_t device, const ProcessTable& foreground,
                                const ProcessTable& members) {
  bool awaited = false;
  bool denied = false;
  bool at_work = false;
  for (const auto& process : foreground) {
    const Pid pid = process.id.pid;
    if (process.stopped) continue;
    denied = denied || process.unreadable;
    for (const auto& task : list_folder(proc_path(pid, "task"))) {
      const auto line = read_file(proc_path(pid, "task/" + task + "/syscall"));
      // Denied for setuid programs. A thread that has only just ended says nothing either way.
      if (!line && (errno != ENOENT || !read_file("/proc/self/syscall")) && errno != ESRCH) denied = true;
      // An event loop listens to the terminal even while its other threads are still at work.
      at_work = at_work || (line && line->starts_with("running"));
      const auto descriptors = awaited_descriptors(pid, line.value_or(""));
      if (std::ranges::none_of(descriptors, [&](std::uint64_t fd) { return is_terminal(pid, fd, device); }))
        continue;
      if (const auto behind = look_behind(pid, descriptors, members)) return *behind;
      awaited = true;
    }
  }
  if (awaited) return at_work ? Awaited::beside_work : Awaited::yes;
  return denied && !at_work ? Awaited::unknown : Awaited::no;
}

void gather_lines_again(int terminal, const termios& modes) { ::tcsetattr(terminal, TCSANOW, &modes); }

bool Pty::signal_foreground(Signal signal) const {
  return ::ioctl(master_.fd(), TIOCSIG, signal_number(signal)) == 0;
}

}  // namespace paddock::os
