#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "base/limits.hpp"
#include "base/reasons.hpp"
#include "base/titles.hpp"
#include "foreground/messages.hpp"
#include "foreground/supervisor.hpp"
#include "ledger/spool.hpp"
#include "os/file/file.hpp"
#include "os/host/console.hpp"
#include "os/host/title.hpp"
#include "os/process/signal_posix.hpp"
#include "os/system/posix.hpp"
#include "shell/processes.hpp"

namespace paddock::shell {
namespace {

/// For what is about to end anyway.
constexpr Duration time_to_follow{25};

void send(const os::Handle& channel, const Verdict& verdict) {
  os::write_all(channel.native(), {reinterpret_cast<const char*>(&verdict), sizeof verdict});
}

void give_up(const os::Handle& channel, const std::string& why) {
  foreground::say("running this command without containment: " + why);
  send(channel, {Verdict::Kind::not_started});
}

/// A spared program may still write to the relays, and would die of SIGPIPE if nobody had them open. Returns
/// when the last writer has gone, or the host has, whose own pipes would break then too.
void discard_output(std::vector<Relay>& relays, const std::optional<os::ProcessId>& host) {
  const os::Handle hosts_end = host ? os::open_process(*host) : os::Handle();
  const int next_look_ms = host && !hosts_end ? 1000 : -1;  // Linux before 5.3 has no handle to wait on.
  std::array<char, 4096> buffer;
  const auto is_open = [](const Relay& relay) { return static_cast<bool>(relay.source); };
  while (std::ranges::any_of(relays, is_open) && (!host || hosts_end || os::is_alive(*host))) {
    std::vector<pollfd> watched{{hosts_end.fd(), POLLIN, 0}};
    for (const Relay& relay : relays) watched.push_back({relay.source.fd(), POLLIN, 0});
    os::retry([&] { return ::poll(watched.data(), static_cast<nfds_t>(watched.size()), next_look_ms); });
    if (watched[0].revents != 0) return;
    for (std::size_t index = 0; index < relays.size(); ++index) {
      os::Handle& source = relays[index].source;
      if (watched[index + 1].revents != 0 && os::read_some(source.native(), buffer).empty()) source.close();
    }
  }
}

class Back final : public foreground::Supervisor {
 public:
  Back(const Invocation& invocation, std::vector<Relay>& relays, const os::Handle& channel)
      : Supervisor(foreground::MainLoop::Role::runner, agents_grace, std::nullopt),
        invocation_(invocation),
        relays_(relays),
        channel_(channel),
        front_(loop(), os::Handle(::fcntl(channel.fd(), F_DUPFD_CLOEXEC, 0)),
               {[this](std::string_view news) { on_news(news); }, [this] { on_front_gone(); }}) {}

  /// The front may be waiting for our end, so no time is spent on destructors.
  [[noreturn]] void run() noexcept {
    const auto end = supervise({.argv = invocation_.argv,
                                .spare = containment::with_persons_names({.personal = true}),
                                .expendable = invocation_.treatment == Invocation::Treatment::command},
                               {.name = {.owner = invocation_.owner, .label = invocation_.label},
                                .grouping = foreground::JobControl::modest_grouping(),
                                .leftovers = {wire::LeftoverRule::Fate::reported, time_to_follow}});
    spool_.reset();
    const bool stays_for_spared = end && !end->spared.empty() && !relays_.empty();
    if (!end && !stopped_by_) {
      give_up(channel_, end.error().message);
    } else if (!answered_) {
      if (end) foreground::say_what_went_wrong(*end);
      if (end && end->persons_stop != PersonsStop::none)
        foreground::say("a person has used 'paddock stop' on this command");
      if (end) name_spared(end->spared);
      answer(stays_for_spared ? Verdict::Kind::ended_and_staying : Verdict::Kind::ended,
             end.value_or(Status()));
    }
    if (stays_for_spared) {
      // Until the front has gone, what is in the relays is the host's.
      std::array<char, 64> buffer;
      for (std::string_view news; !(news = os::read_some(channel_.native(), buffer)).empty();) on_news(news);
      discard_output(relays_, invocation_.host);
    }
    std::_Exit(0);
  }

 private:
  void on_launch() override {
    if (!invocation_.host) return;
    Duration delay(0);
    // `paddock wrap` names what its agent has left, and then stops it. We are not to get there first.
    if (os::find_ancestor(
            [](const os::ProcessEntry& entry, int /*distance*/) { return entry.name == titles::keeper; }))
      delay = 5 * leftover_time;
    if (invocation_.treatment == Invocation::Treatment::server) delay = agent::time_for_servers;
    tie_to(*invocation_.host, reasons::host_ended, delay);
  }

  void on_start() override { send(channel_, {Verdict::Kind::started}); }

  void on_leave(int signal) override {
    if (range().is_kept()) return;
    stopped_by_ = signal;
    has_reached_command(signal);
    range().stop(StopCause::request);
  }

  /// What is left becomes a job. The front ends once that can be found, since the model's next call may look.
  void on_change() override {
    if (range().is_kept()) {
      untie();
      os::set_title(titles::kept);
    }
    if (answered_ || !range().lingering()) return;
    if (!spool_) {
      spool_.emplace();
      give_id("bash");
    }
    if (!range().is_published()) return;
    const Status status = range().status();
    foreground::say_what_went_wrong(status);
    name_spared(status.spared);
    if (range().is_output_held_back())
      foreground::say("the output is not whole: a process that is still passing it on has become a job");
    answer(Verdict::Kind::ended_and_staying, status);
  }

  /// A model reads this.
  void name_spared(std::vector<Process> spared) const {
    range::Discretion(invocation_.label, {}).apply(spared);
    foreground::name_each(spared, "spared");
  }

  void on_output(std::string_view bytes) override {
    if (spool_) spool_->append(bytes);
  }

  void answer(Verdict::Kind kind, const Status& status) {
    answered_ = true;
    if (kind == Verdict::Kind::ended_and_staying) {
      os::console::release_error();
      ::setsid();  // A host may clear up after a command by killing its group.
    }
    const int signal = status.exit_code ? 0 : status.signal.value_or(stopped_by_.value_or(0));
    send(channel_, {kind, status.exit_code.value_or(foreground::own_failure), signal});
  }

  void on_news(std::string_view bytes) {
    for (const char byte : bytes) {
      const auto news = static_cast<unsigned char>(byte);
      if (news >= relay_closed) {
        relays_.at(news - relay_closed).source.close();
      } else if (!answered_) {
        os::asks_to_leave(news) ? on_leave(news) : pass_on(news);
      }
    }
  }

  void on_front_gone() {
    if (!answered_) on_leave(SIGKILL);
    for (const Relay& relay : relays_) {
      const Stream stream = relay.streams.front() == STDOUT_FILENO ? Stream::out : Stream::err;
      // A copy, since the range closes it as it settles, and a spared program may write for longer.
      range().read_output(stream, os::Handle(::fcntl(relay.source.fd(), F_DUPFD_CLOEXEC, 0)));
    }
  }

  const Invocation& invocation_;
  std::vector<Relay>& relays_;
  const os::Handle& channel_;
  os::Reader front_;
  std::optional<int> stopped_by_;
  bool answered_ = false;
  std::optional<ledger::SpoolWriter> spool_;
};

}  // namespace

void run_back(const Invocation& invocation, std::vector<Relay> relays, os::Handle channel) {
  for (Relay& relay : relays) {
    for (const int stream : relay.streams) ::dup2(relay.sink.fd(), stream);
    relay.sink.close();
  }
  try {
    Back(invocation, relays, channel).run();
  } catch (const std::exception& error) {
    give_up(channel, error.what());  // Only making it can throw, and nothing has run by then.
  }
  std::_Exit(0);
}

}  // namespace paddock::shell
