// macOS cannot make a pipe or a socket that closes on exec from its first instant. A child that the host
// starts in between inherits it, which nothing here relies on not happening: a range ends by proof, and a
// keeper is watched through its process.

#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>

#include "os/host/host.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"

namespace paddock::os {
namespace {

/// SIGPIPE goes to the whole process here, so blocking it in the thread that writes would not be enough.
Handle tame(int fd) {
  if (fd >= 0) {
    ::fcntl(fd, F_SETFD, FD_CLOEXEC);
    ::fcntl(fd, F_SETNOSIGPIPE, 1);
  }
  return Handle(fd);
}

}  // namespace

Result<std::array<Handle, 2>> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) return cannot("make a pipe");
  return std::array{tame(ends[0]), tame(ends[1])};
}

Result<std::array<Handle, 2>> make_socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return cannot("make a socket");
  return std::array{tame(ends[0]), tame(ends[1])};
}

void restore_sigpipe(const Handle& pipe) { ::fcntl(pipe.fd(), F_SETNOSIGPIPE, 0); }

Handle make_local_socket() { return tame(::socket(AF_UNIX, SOCK_STREAM, 0)); }

bool peer_is_this_user(const Handle& socket) {
  uid_t user = 0;
  gid_t group = 0;
  return ::getpeereid(socket.fd(), &user, &group) == 0 && user == ::geteuid();
}

std::int64_t peer_pid(const Handle& socket) {
  pid_t peer = 0;
  socklen_t size = sizeof peer;
  return ::getsockopt(socket.fd(), SOL_LOCAL, LOCAL_PEERPID, &peer, &size) == 0 ? peer : 0;
}

Handle make_unnamed_file() {
  std::string name = variable("TMPDIR").value_or("/tmp") + "/paddock-XXXXXX";
  Handle file(::mkostemp(name.data(), O_CLOEXEC));
  if (file) ::unlink(name.c_str());
  return file;
}

bool fill_at_random(std::span<char> bytes) { return ::getentropy(bytes.data(), bytes.size()) == 0; }

void close_descriptors(int first, const std::vector<int>& spared) {
  for (const auto& name : list_folder("/dev/fd")) {
    const int fd = text::to_number<int>(name).value_or(-1);
    if (fd >= first && !std::ranges::binary_search(spared, fd)) ::close(fd);
  }
}

}  // namespace paddock::os
