#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "base/titles.hpp"
#include "keeper/drain.hpp"
#include "keeper/posix.hpp"
#include "ledger/spool.hpp"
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
bool discard_some(std::vector<pollfd>& pipes, int timeout_ms,
                  ledger::SpoolWriter* after_copying_to = nullptr) {
  std::array<char, 16384> buffer;
  ::poll(pipes.data(), static_cast<nfds_t>(pipes.size()), timeout_ms);
  for (pollfd& pipe : pipes) {
    if (pipe.revents == 0) continue;
    const auto count = ::read(pipe.fd, buffer.data(), buffer.size());
    if (count > 0 && after_copying_to != nullptr)
      after_copying_to->append({buffer.data(), static_cast<std::size_t>(count)});
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) pipe.fd = -1;
  }
  return std::ranges::any_of(pipes, [](const pollfd& pipe) { return pipe.fd >= 0; });
}

void discard_all(std::vector<pollfd>& pipes) {
  while (discard_some(pipes, -1)) {
  }
}

class Spooler {
 public:
  Spooler(const std::vector<os::Handle>& readers, std::array<os::Handle, 2> bell,
          std::string_view output_so_far)
      : pipes_(copies_of(readers)), bell_(std::move(bell)) {
    spool_.append(output_so_far);
    pipes_.push_back({bell_[0].fd(), POLLIN, 0});
    thread_ = os::start_thread([this] {
      while (pipes_.back().fd >= 0) discard_some(pipes_, -1, &spool_);
    });
  }
  Spooler(const Spooler&) = delete;
  Spooler& operator=(const Spooler&) = delete;
  ~Spooler() {
    bell_[1].close();
    thread_.join();
    // A spared program may write for ever.
    constexpr int reads_in_a_full_pipe = 64;
    for (int left = reads_in_a_full_pipe; left > 0 && discard_some(pipes_, 0, &spool_); --left) {
    }
  }

 private:
  ledger::SpoolWriter spool_;
  std::vector<pollfd> pipes_;
  std::array<os::Handle, 2> bell_;
  std::thread thread_;
};

}  // namespace

std::shared_ptr<void> spool_meanwhile(const std::vector<os::Handle>& readers,
                                      std::string_view output_so_far) try {
  auto bell = os::make_pipe();
  return bell ? std::make_shared<Spooler>(readers, std::move(*bell), output_so_far) : nullptr;
} catch (const std::system_error&) {
  return nullptr;  // The machine is out of threads.
}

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
  take_name(titles::drain);
  os::wear({.author = spared});
  discard_all(pipes);  // As deaf to signals as a keeper, since the writers need it for as long as they live.
  ::_exit(0);
}

}  // namespace paddock::keeper
