#include <linux/memfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"

namespace paddock::os {

Result<std::array<Handle, 2>> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return cannot("make a pipe");
  return std::array{Handle(ends[0]), Handle(ends[1])};
}

Result<std::array<Handle, 2>> make_socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return cannot("make a socket");
  return std::array{Handle(ends[0]), Handle(ends[1])};
}

// A pipe has no such setting here: the thread that writes blocks the signal.
void restore_sigpipe(const Handle& /*pipe*/) {}

Handle make_local_socket() { return Handle(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

bool peer_is_this_user(const Handle& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket.fd(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == ::geteuid();
}

std::int64_t peer_pid(const Handle& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket.fd(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.pid : 0;
}

// glibc has no function for this call before 2.27.
Handle make_unnamed_file() {
  return Handle(static_cast<int>(::syscall(SYS_memfd_create, "paddock", MFD_CLOEXEC)));
}

// Nor for this one before 2.25.
bool fill_at_random(std::span<char> bytes) {
  return retry([&] { return ::syscall(SYS_getrandom, bytes.data(), bytes.size(), 0); }) >= 0;
}

void close_descriptors(int first, const std::vector<int>& spared) {
  bool closed = true;
  int from = first;
  for (const int next : spared) {
    if (next > from) closed &= ::syscall(SYS_close_range, from, next - 1, 0) == 0;
    from = std::max(from, next + 1);
  }
  if (closed && ::syscall(SYS_close_range, from, ~0U, 0) == 0) return;
  // Before Linux 5.9, and under some containers' filters.
  for (const auto& name : list_folder("/proc/self/fd")) {
    const int fd = text::to_number<int>(name).value_or(-1);
    if (fd >= first && !std::ranges::binary_search(spared, fd)) ::close(fd);
  }
}

}  // namespace paddock::os
