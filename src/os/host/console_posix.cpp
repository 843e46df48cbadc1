#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "os/file/file.hpp"
#include "os/host/console.hpp"
#include "os/host/host.hpp"
#include "os/host/title.hpp"
#include "os/system/posix.hpp"

namespace paddock::os::console {

std::vector<std::string> prepare(int argc, char** argv) {
  share_one_heap();
  locate_title(argc, argv);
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
  if (const pid_t child = ::fork(); child != 0) {
    int status = 0;
    // Where SIGCHLD is ignored there is no status to get.
    if (child > 0) retry([&] { return ::waitpid(child, &status, 0); });
    return child > 0 && status == 0;
  }
  ::setsid();
  if (const pid_t grandchild = ::fork(); grandchild != 0) ::_exit(grandchild > 0 ? 0 : 1);
  [[maybe_unused]] const int left = ::chdir("/");
  release_inherited();
  release_error();
  work();
  ::_exit(0);
}

std::string_view read(std::span<char> buffer) { return read_some(STDIN_FILENO, buffer); }

std::string_view receive(std::span<char> buffer, std::optional<std::vector<Handle>>& handles) {
  while (true) {
    const auto count = os::receive(STDIN_FILENO, buffer, handles);
    if (count >= 0) return {buffer.data(), static_cast<std::size_t>(count)};
    if (errno == ENOTSOCK) return read(buffer);
    pollfd input{STDIN_FILENO, POLLIN, 0};
    if (errno != EAGAIN || retry([&] { return ::poll(&input, 1, -1); }) < 0) return {};
  }
}

std::vector<Handle> take_descriptors_3_to_5() {
  constexpr std::array numbers{3, 4, 5};
  if (!std::ranges::all_of(numbers, [](int fd) { return ::fcntl(fd, F_SETFD, FD_CLOEXEC) == 0; })) return {};
  return std::vector<Handle>(numbers.begin(), numbers.end());
}

bool input_hung_up() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return ::poll(&input, 1, 0) > 0 && (input.revents & POLLHUP) != 0;
}

void prepare_to_stream() {
  constexpr int in_flight = 1 << 20;
  keep_freed_memory(2 * in_flight);
  ::setsockopt(STDOUT_FILENO, SOL_SOCKET, SO_SNDBUF, &in_flight, sizeof in_flight);  // A pipe refuses it.
}

bool write(std::string_view bytes) { return write_all(STDOUT_FILENO, bytes); }

void write_error(std::string_view bytes) { write_all(STDERR_FILENO, bytes); }

}  // namespace paddock::os::console
