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
constexpr Duration patience_when_leaving{1000};

volatile std::sig_atomic_t channel_to_back = -1;
volatile std::sig_atomic_t leaving_on = 0;

void tell_back(int news) { os::ring(channel_to_back, news); }

/// What is typed reaches the command directly, and a broken pipe shows in the write.
void on_signal(int signal, siginfo_t* origin, void* /*context*/) {
  const bool typed = (signal == SIGINT || signal == SIGQUIT) && os::came_from_terminal(*origin);
  if (typed || signal == SIGPIPE) return;
  if (os::asks_to_leave(signal)) leaving_on = signal;
  tell_back(signal);
}

/// It leaves the mask alone, since we may come to run the command ourselves.
void pass_signals_to_back() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE}) {
    if (!os::is_ignored(signal)) os::set_handler(signal, on_signal);
  }
}

/// Copies each relay by itself, so that a stream which nobody reads holds up no other.
class Front {
 public:
  Front(std::vector<Relay>& relays, const os::Handle& channel)
      : relays_(relays), channel_(channel), undelivered_(relays.size()) {}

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
        left -= take(index, left);
    }
    takes_more_ = false;
    while (has_undelivered()) copy_some(-1, longest_sleep);
    // The command's own status would vouch for output that was dropped. One that has not run must not now.
    if (verdict && leaving_on != 0 && (has_dropped_output_ || verdict->kind == Verdict::Kind::not_started))
      verdict->signal = leaving_on;
    return verdict;
  }

 private:
  static constexpr Duration longest_sleep = std::chrono::hours(1);

  std::optional<Verdict> next_verdict() {
    while (!copy_some(channel_.fd(), longest_sleep)) {
    }
    Verdict verdict;
    const auto count = os::retry([&] { return ::read(channel_.fd(), &verdict, sizeof verdict); });
    return count == sizeof verdict ? std::optional(verdict) : std::nullopt;
  }

  void copy_late_output(os::Clock::time_point deadline) {
    const auto is_open = [](const Relay& relay) { return static_cast<bool>(relay.source); };
    while (std::ranges::any_of(relays_, is_open) && leaving_on == 0 && os::Clock::now() < deadline)
      copy_some(-1, os::until(deadline));
    if (const auto held = std::ranges::find_if(relays_, is_open); held != relays_.end() && leaving_on == 0) {
      undelivered_[static_cast<std::size_t>(held - relays_.begin())] +=
          "paddock: a process that is still running holds this output. 'paddock follow' shows the rest\n";
    }
  }

  [[nodiscard]] bool has_undelivered() const {
    return !std::ranges::all_of(undelivered_, &std::string::empty);
  }

  /// Waits for something to do, and does it. True if `also` can be read.
  bool copy_some(int also, Duration timeout) {
    std::vector<pollfd> watched{{also, POLLIN, 0}};
    for (std::size_t index = 0; index < relays_.size(); ++index) {
      const Relay& relay = relays_[index];
      const bool is_behind = !undelivered_[index].empty();
      watched.push_back({takes_more_ && !is_behind ? relay.source.fd() : -1, POLLIN, 0});
      // Even with nothing to write, this tells when the reader has gone.
      watched.push_back({is_behind || relay.source ? relay.streams.front() : -1,
                         static_cast<short>(is_behind ? POLLOUT : 0), 0});
    }
    const bool was_leaving = leaving_on != 0;
    if (has_undelivered()) timeout = std::min(timeout, patience_when_leaving);
    const int ready =
        ::poll(watched.data(), static_cast<nfds_t>(watched.size()), static_cast<int>(timeout.count()));
    if (ready == 0 && was_leaving && has_undelivered()) has_dropped_output_ = true;
    for (std::size_t index = 0; index < relays_.size(); ++index) {
      const pollfd& source = watched[2 * index + 1];
      const pollfd& stream = watched[2 * index + 2];
      if (source.revents != 0) take(index, buffer_.size());
      if (has_dropped_output_) undelivered_[index].clear();
      const bool has_lost_reader = (stream.revents & (POLLERR | POLLHUP)) != 0;
      if (has_lost_reader || ((source.revents != 0 || stream.revents != 0) && !deliver(index)))
        break_relay(index);
    }
    return watched[0].revents != 0;
  }

  std::size_t take(std::size_t index, std::size_t most) {
    Relay& relay = relays_[index];
    const auto bytes =
        os::read_some(relay.source.native(), std::span(buffer_).first(std::min(most, buffer_.size())));
    undelivered_[index] += bytes;
    if (bytes.empty()) relay.source.close();
    return bytes.size();
  }

  /// False if the reader has gone. No write may block, or a stalled reader would make us deaf to TERM.
  bool deliver(std::size_t index) {
    const Relay& relay = relays_[index];
    std::string_view rest = undelivered_[index];
    for (pollfd room{relay.streams.front(), POLLOUT, 0}; !rest.empty() && ::poll(&room, 1, 0) == 1;) {
      const std::string_view piece = rest.substr(0, PIPE_BUF);
      if (!os::write_all(room.fd, piece)) return false;
      rest.remove_prefix(piece.size());
    }
    undelivered_[index].erase(0, undelivered_[index].size() - rest.size());
    if (!relay.source && undelivered_[index].empty() && started_) close_streams(relay);
    return true;
  }

  /// The command must find its own pipe broken too.
  void break_relay(std::size_t index) {
    tell_back(relay_closed + static_cast<int>(index));
    undelivered_[index].clear();
    relays_[index].source.close();
    if (started_) close_streams(relays_[index]);
  }

  static void close_streams(const Relay& relay) {
    for (const int stream : relay.streams) ::close(stream);
  }

  /// Until now we might have had to run the command ourselves.
  void let_go_of_the_rest() {
    started_ = true;
    os::close_inheritable(STDERR_FILENO + 1);
    ::close(STDIN_FILENO);
    for (std::size_t index = 0; index < relays_.size(); ++index) {
      if (!relays_[index].source && undelivered_[index].empty()) close_streams(relays_[index]);
    }
  }

  std::vector<Relay>& relays_;
  const os::Handle& channel_;
  std::vector<std::string> undelivered_;  ///< For each relay.
  std::array<char, std::size_t{64} << 10> buffer_;
  bool started_ = false;
  bool takes_more_ = true;
  bool has_dropped_output_ = false;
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
