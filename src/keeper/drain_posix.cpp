#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "keeper/drain.hpp"
#include "keeper/posix.hpp"
#include "os/process/traces.hpp"
#include "os/system/posix.hpp"
#include "os/thread/thread.hpp"

namespace paddock::keeper {
namespace {

std::vector<pollfd> copies_of(const std::vector<os::Handle>& readers) {
  std::vector<pollfd> pipes(readers.size());
  std::ranges::transform(readers, pipes.begin(), [](const os::Handle& reader) {
    return pollfd{::fcntl(reader.fd(), F_DUPFD_CLOEXEC, 0), POLLIN, 0};
  });
  return pipes;
}

/// False once all have ended. It is safe after a fork.
bool discard_some(std::vector<pollfd>& pipes, int timeout_ms) {
  std::array<char, 16384> buffer;
  ::poll(pipes.data(), static_cast<nfds_t>(pipes.size()), timeout_ms);
  for (pollfd& pipe : pipes) {
    if (pipe.revents == 0) continue;
    const auto count = ::read(pipe.fd, buffer.data(), buffer.size());
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) pipe.fd = -1;
  }
  return std::ranges::any_of(pipes, [](const pollfd& pipe) { return pipe.fd >= 0; });
}

void discard_all(std::vector<pollfd>& pipes) {
  while (discard_some(pipes, -1)) {
  }
}

}  // namespace

void drain_meanwhile(const std::vector<os::Handle>& readers) try {
  if (!readers.empty())
    os::start_thread([pipes = copies_of(readers)]() mutable { discard_all(pipes); }).detach();
} catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the machine is out of threads.
}

void leave_drain_behind(const std::vector<os::Handle>& readers, os::Pid spared) {
  std::vector<pollfd> pipes = copies_of(readers);
  std::vector<int> kept(pipes.size());
  std::ranges::transform(pipes, kept.begin(), &pollfd::fd);
  std::ranges::sort(kept);
  if (!discard_some(pipes, 0) || ::fork() != 0) return;
  os::close_descriptors(STDERR_FILENO + 1, kept);
  take_name("paddock-drain");
  os::wear({.author = spared});
  discard_all(pipes);  // As deaf to signals as a keeper, since the writers need it for as long as they live.
  ::_exit(0);
}

}  // namespace paddock::keeper
