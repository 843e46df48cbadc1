#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "os/file/file.hpp"
#include "os/process/signal_posix.hpp"
#include "os/system/clock.hpp"
#include "os/system/posix.hpp"
#include "shell/processes.hpp"

namespace paddock::shell {
namespace {

/// How long a host that has told us to leave may keep us waiting to write, before its output is dropped.
constexpr int patience_when_leaving_ms = 1000;

volatile std::sig_atomic_t channel_to_back = -1;
volatile std::sig_atomic_t leaving_on = 0;

void tell_back(int news) {
  const int cause = errno;
  const auto byte = static_cast<unsigned char>(news);
  [[maybe_unused]] const auto gone = ::write(channel_to_back, &byte, 1);
  errno = cause;
}

/// What is typed reaches the command directly, and a broken pipe shows in the write.
void on_signal(int signal, siginfo_t* origin, void* /*context*/) {
  const bool typed = (signal == SIGINT || signal == SIGQUIT) && os::came_from_terminal(*origin);
  if (typed || signal == SIGPIPE) return;
  if (os::asks_to_leave(signal)) leaving_on = signal;
  tell_back(signal);
}

/// A handler, unlike SIG_IGN, is not handed on if we come to run the command ourselves.
void pass_signals_to_back() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE}) {
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    ::sigaction(signal, &action, nullptr);
  }
}

class Front {
 public:
  Front(std::vector<Relay>& relays, const os::Handle& channel) : relays_(relays), channel_(channel) {}

  std::optional<Verdict> run(Duration for_late_output) {
    std::optional<Verdict> verdict;
    while ((verdict = next_verdict()) && verdict->kind == Verdict::Kind::started) let_go_of_the_rest();
    if (verdict && verdict->kind == Verdict::Kind::ended_and_staying && for_late_output > Duration(0))
      copy_late_output(os::from_now(for_late_output));
    // All that the shell wrote is in the pipes by now. A leftover may write for ever, so no more is taken.
    for (std::size_t index = 0; index < relays_.size(); ++index) {
      int waiting = 0;
      ::ioctl(relays_[index].source.fd(), FIONREAD, &waiting);
      for (auto left = static_cast<std::size_t>(waiting); left > 0 && relays_[index].source;)
        left -= copy(index, left);
    }
    // The command's own status would vouch for output that was dropped. One that has not run must not now.
    if (verdict && leaving_on != 0 && (drops_output_ || verdict->kind == Verdict::Kind::not_started))
      verdict->signal = leaving_on;
    return verdict;
  }

 private:
  std::optional<Verdict> next_verdict() {
    std::vector<pollfd> watched;
    do {
      watched = {{channel_.fd(), POLLIN, 0}};
      for (const Relay& relay : relays_) watched.push_back({relay.source.fd(), POLLIN, 0});
      os::retry([&] { return ::poll(watched.data(), static_cast<nfds_t>(watched.size()), -1); });
      for (std::size_t index = 0; index < relays_.size() && watched[0].revents == 0; ++index) {
        if (watched[index + 1].revents != 0) copy(index, buffer_.size());
      }
    } while (watched[0].revents == 0);
    Verdict verdict;
    const auto count = os::retry([&] { return ::read(channel_.fd(), &verdict, sizeof verdict); });
    return count == sizeof verdict ? std::optional(verdict) : std::nullopt;
  }

  void copy_late_output(os::Clock::time_point deadline) {
    const auto is_open = [](const Relay& relay) { return static_cast<bool>(relay.source); };
    while (std::ranges::any_of(relays_, is_open) && leaving_on == 0) {
      if (os::Clock::now() >= deadline) {
        deliver(
            std::ranges::find_if(relays_, is_open)->streams.front(),
            "paddock: a process that is still running holds this output. 'paddock follow' shows the rest\n");
        return;
      }
      std::vector<pollfd> watched;
      for (const Relay& relay : relays_) watched.push_back({relay.source.fd(), POLLIN, 0});
      ::poll(watched.data(), static_cast<nfds_t>(watched.size()),
             static_cast<int>(os::until(deadline).count()));
      for (std::size_t index = 0; index < relays_.size(); ++index) {
        if (watched[index].revents != 0) copy(index, buffer_.size());
      }
    }
  }

  /// The end of either side is passed to the other.
  std::size_t copy(std::size_t index, std::size_t most) {
    Relay& relay = relays_[index];
    const auto bytes =
        os::read_some(relay.source.native(), std::span(buffer_).first(std::min(most, buffer_.size())));
    if (!bytes.empty() && deliver(relay.streams.front(), bytes)) return bytes.size();
    if (!bytes.empty()) tell_back(relay_closed + static_cast<int>(index));
    relay.source.close();
    if (started_) close_streams(relay);
    return bytes.size();
  }

  /// False if the reader has gone. No write may block, or a stalled reader would make us deaf to TERM.
  bool deliver(int stream, std::string_view bytes) {
    while (!bytes.empty() && !drops_output_) {
      const bool leaving = leaving_on != 0;
      pollfd room{stream, POLLOUT, 0};
      const int ready = ::poll(&room, 1, patience_when_leaving_ms);
      drops_output_ = ready == 0 && leaving;
      if (ready == 0 || (ready < 0 && errno == EINTR)) continue;
      const std::string_view piece = bytes.substr(0, PIPE_BUF);
      if (!os::write_all(stream, piece)) return false;
      bytes.remove_prefix(piece.size());
    }
    return true;
  }

  static void close_streams(const Relay& relay) {
    for (const int stream : relay.streams) ::close(stream);
  }

  /// Until now we might have had to run the command ourselves.
  void let_go_of_the_rest() {
    started_ = true;
    os::close_inheritable(STDERR_FILENO + 1);
    ::close(STDIN_FILENO);
    for (const Relay& relay : relays_) {
      if (!relay.source) close_streams(relay);
    }
  }

  std::vector<Relay>& relays_;
  const os::Handle& channel_;
  std::array<char, std::size_t{64} << 10> buffer_;
  bool started_ = false;
  bool drops_output_ = false;
};

}  // namespace

std::optional<Verdict> run_front(std::vector<Relay>& relays, const os::Handle& channel,
                                 Duration for_late_output) {
  channel_to_back = channel.fd();
  pass_signals_to_back();
  for (Relay& relay : relays) relay.sink.close();
  return Front(relays, channel).run(for_late_output);
}

}  // namespace paddock::shell
