#include <poll.h>
#include <unistd.h>

#include "os/file/file.hpp"
#include "os/host/console.hpp"
#include "os/host/host.hpp"
#include "os/system/posix.hpp"

namespace paddock::os::console {

std::vector<std::string> prepare(int argc, char** argv) {
  share_one_heap();
  // The stand-ins close on exec, so a command still finds the stream closed.
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) open_file("/dev/null", O_RDWR).release();
  }
  return {argv, argv + argc};
}

namespace {

/// So that none of our own files lands on its number.
void replace_with_null(int fd) {
  if (const Handle null = open_file("/dev/null", O_RDWR)) ::dup2(null.fd(), fd);
}

}  // namespace

void release_inherited() {
  replace_with_null(STDIN_FILENO);
  replace_with_null(STDOUT_FILENO);
  close_inheritable(STDERR_FILENO + 1);
}

void release_error() { replace_with_null(STDERR_FILENO); }

bool detach(const std::function<void()>& work) {
  if (const pid_t child = ::fork(); child != 0) return child > 0;
  ::setsid();
  release_inherited();
  release_error();
  work();
  ::_exit(0);
}

std::string_view read(std::span<char> buffer) { return read_some(STDIN_FILENO, buffer); }

bool input_hung_up() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return ::poll(&input, 1, 0) > 0 && (input.revents & POLLHUP) != 0;
}

bool write(std::string_view bytes) { return write_all(STDOUT_FILENO, bytes); }

void write_error(std::string_view bytes) { write_all(STDERR_FILENO, bytes); }

}  // namespace paddock::os::console
