#include "warden/warden.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ranges>

#include "base/overloaded.hpp"
#include "os/process/signal_posix.hpp"
#include "os/system/posix.hpp"
#include "text/utf8.hpp"
#include "warden/census.hpp"

namespace paddock::warden {
namespace {

using os::Clock;

constexpr os::Pid everyone = 0;
constexpr Duration time_between_looks{200};

volatile std::sig_atomic_t signal_bell = -1;

void on_signal(int signal, siginfo_t* /*origin*/, void* /*context*/) { os::ring(signal_bell, signal); }

/// Has the signals that mean something to a warden arrive on that pipe, as bytes.
void listen_for_signals(const os::Handle& bell) {
  signal_bell = bell.fd();
  const auto heard = {SIGCONT, SIGURG, SIGTERM};
  for (const int signal : heard) os::set_handler(signal, on_signal);
  os::unblock_signals(heard);
}

}  // namespace

Warden::Warden(const os::ProcessEntry& app, Duration grace, Desk::Pipes pipes, std::array<os::Handle, 2> bell)
    : app_(app.id),
      terms_{.held = {.keeper = os::inspect(os::own_pid()).value_or(os::ProcessEntry()).id,
                      .host = app.id,
                      .attachment = wire::Attachment::app,
                      .grace = grace,
                      .spare = containment::with_persons_names({.personal = true})},
             .owner = text::one_line(os::program_of(app.id.pid).filename().string()) + "-" +
                      std::to_string(app.id.pid),
             .was_asked = std::bind_front(&Warden::was_asked, this)},
      bell_(std::move(bell)),
      desk_(app.id, tokens_, std::move(pipes), bell_[1].native()) {
  for (const os::Handle& end : bell_) os::set_nonblocking(end);
  listen_for_signals(bell_[1]);
}

void Warden::run() {
  const auto is_done = [](const auto& each) {
    return each.second.is_empty() || each.second.is_beyond_help();
  };
  while (app_lives_ || !std::ranges::all_of(ranges_, is_done)) {
    wait();
    // Out of descriptors we can see nobody, not even ourselves.
    if (app_lives_ && !os::is_alive(app_) && os::inspect(os::own_pid())) {
      app_lives_ = false;
      desk_.close();
      look_at_ = Clock::now();
    }
    answer_bell();
    if (look_at_ && Clock::now() >= *look_at_) look();
  }
}

void Warden::wait() {
  std::vector<pollfd> watched{{bell_[0].fd(), POLLIN, 0}, {app_lives_ ? app_process_.fd() : -1, POLLIN, 0}};
  const std::size_t first_range = watched.size();
  for (auto& [token, range] : ranges_) watched.push_back({range.watched().fd(), POLLIN, 0});
  Duration timeout = app_process_ ? std::chrono::hours(24) : time_between_looks;
  if (look_at_) timeout = std::min(timeout, os::until(*look_at_));
  if (::poll(watched.data(), static_cast<nfds_t>(watched.size()), static_cast<int>(timeout.count())) <= 0)
    return;
  std::size_t index = first_range;
  for (auto& [token, range] : ranges_) {
    if (watched[index++].revents == 0) continue;
    range.watched().close();
    look_soon(range.is_ending());
  }
}

void Warden::answer_bell() {
  std::array<char, 256> rung{};
  const auto count = ::read(bell_[0].fd(), rung.data(), rung.size());
  for (const char reason : std::span(rung).first(static_cast<std::size_t>(std::max<ssize_t>(count, 0)))) {
    if (reason == SIGTERM || reason == SIGURG) {
      // A service manager, or the keeper of a range around the app, is asking all that it can see.
      asked_[everyone] = os::from_now(terms_.held.grace);
    } else if (reason == SIGCONT) {
      for (auto& [token, range] : ranges_) look_soon(range.read_record());
    } else {
      look_soon(reason == Desk::urgent_bell);
    }
  }
}

void Warden::look_soon(bool urgently) {
  const auto due = urgently ? looked_at_ + 2 * cost_of_look_
                            : std::max(os::from_now(time_between_looks), looked_at_ + 50 * cost_of_look_);
  look_at_ = std::min(look_at_.value_or(due), due);
}

ChildRange& Warden::range_for(Token token) {
  return ranges_.try_emplace(token, terms_, token == tokens_.resting() ? 0 : token).first->second;
}

void Warden::take(const Signalled& sent) {
  const auto in_grace = os::from_now(terms_.held.grace);
  const os::Pid group = sent.target == 0 ? os::inspect(app_.pid).value_or(os::ProcessEntry()).group : 0;
  if (sent.signal == SIGTERM && (sent.target != 0 || group != 0)) asked_[sent.target - group] = in_grace;

  // A program may take any of these three for something else, and live on.
  const bool may_end = sent.signal == SIGINT || sent.signal == SIGHUP || sent.signal == SIGQUIT;
  if (sent.target == 0 || (!may_end && sent.signal != SIGTERM && sent.signal != SIGKILL)) return;
  const os::Pid pid = std::abs(sent.target);
  const auto holder = os::inspect(pid);
  for (auto& [mark, range] : std::views::reverse(ranges_)) {
    if (range.leader() != pid) continue;
    if (!holder || holder->id == range.leaders_id())
      range.condemn_until(may_end ? in_grace : Clock::time_point::max());
    return;
  }
}

bool Warden::was_asked(const os::ProcessEntry& process) const {
  return asked_.contains(everyone) || asked_.contains(process.id.pid) || asked_.contains(-process.group);
}

void Warden::look() {
  const auto began = Clock::now();
  std::erase_if(asked_, [&](const auto& each) { return each.second < began; });
  const Desk::News news = desk_.take_news();
  for (const Event& event : news.events) {
    std::visit(Overloaded{[&](const Forked& child) { range_for(child.token).set_leader(child.pid); },
                          [&](const Signalled& sent) { take(sent); },
                          [&](const Ended& child) {
                            range_for(child.token).condemn_until(Clock::time_point::max());
                          }},
               event);
  }
  Census census(app_, tokens_, news);
  for (const auto& [token, range] : ranges_)
    census.recall(token, range.leader(), range.leaders_id(), range.members());
  std::map<Token, os::ProcessTable> members = census.take();
  looked_at_ = Clock::now();
  cost_of_look_ = looked_at_ - began;
  look_at_.reset();

  for (const auto& [token, table] : members) range_for(token);
  for (auto& [token, range] : ranges_) {
    if (!app_lives_) range.stop({StopCause::shutdown});
    range.update(std::move(members[token]));
    if (const auto due = range.due_at()) look_at_ = std::min(look_at_.value_or(*due), *due);
  }
  if (look_at_) look_at_ = std::max(*look_at_, looked_at_ + cost_of_look_);
  // One that has spared someone must go on knowing whom.
  std::erase_if(ranges_,
                [](const auto& each) { return each.second.is_empty() && !each.second.spares_any(); });
}

}  // namespace paddock::warden
