#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>
#include <utility>

#include "support/support.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): only glibc declares it.

namespace paddock::test {
namespace {

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

}  // namespace

Witness::Witness() {
  checked(mkfifo(path().c_str(), 0600), "mkfifo");
  handle_ = checked(open(path().c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), "open");
}

Witness::~Witness() { close(static_cast<int>(handle_)); }

std::string Witness::path() const { return folder_.path() / "witness"; }

bool Witness::listen(std::chrono::milliseconds wait) {
  pollfd pipe{.fd = static_cast<int>(handle_), .events = POLLIN, .revents = 0};
  // Briefly, since macOS does not tell when the last writer goes. Our callers ask again.
  poll(&pipe, 1, std::clamp(static_cast<int>(wait.count()), 0, 20));
  std::array<char, 4096> buffer{};
  ssize_t size = 0;
  while ((size = read(pipe.fd, buffer.data(), buffer.size())) > 0) heard_.append(buffer.data(), size);
  // An empty pipe gives end of file without writers, and EAGAIN with them.
  return size < 0;
}

Program::Program(const Arguments& argv) {
  std::array<int, 2> input{};
  checked(pipe(input.data()), "pipe");
  for (const int end : input) fcntl(end, F_SETFD, FD_CLOEXEC);
  input_ = input[1];

  const std::string output = folder_.path() / "output";
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input[0], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::vector<char*> pointers;
  for (const auto& argument : argv) pointers.push_back(const_cast<char*>(argument.c_str()));
  pointers.push_back(nullptr);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, pointers[0], &files, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(input[0]);
  if (error != 0) {
    close_input();
    throw std::system_error(error, std::generic_category(), argv[0]);
  }
  pid_ = pid;
}

Program::~Program() {
  close_input();
  if (pid_ == 0) return;
  kill();
  waitpid(static_cast<pid_t>(pid_), nullptr, 0);
}

void Program::close_input() {
  if (input_ >= 0) close(static_cast<int>(std::exchange(input_, -1)));
}

void Program::kill() const {
  if (pid_ > 0) ::kill(static_cast<pid_t>(pid_), SIGKILL);
}

Program::Ending Program::wait() {
  if (pid_ == 0) throw std::logic_error("waited twice");
  int status = 0;
  checked(waitpid(static_cast<pid_t>(std::exchange(pid_, 0)), &status, 0), "waitpid");
  if (WIFSIGNALED(status)) return {.signal = WTERMSIG(status)};
  return {.exit_code = WEXITSTATUS(status)};
}

}  // namespace paddock::test
