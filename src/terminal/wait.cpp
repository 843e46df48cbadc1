#include "terminal/wait.hpp"

#include "text/strings.hpp"

namespace paddock::terminal {
namespace {

using Phase = ShellWatch::Phase;

constexpr Duration quiet_time{500};
constexpr Duration shortest_interval{4};
constexpr Duration longest_interval{100};
/// One sample can catch a program between taking its input and acting on it in another thread or process.
constexpr int samples_needed = 3;
/// An editor waits some 100 ms to see whether Escape begins a longer key, and only then acts on it.
constexpr int samples_needed_after_escape = 50;

}  // namespace

Wait::Wait(os::Loop& loop, std::shared_ptr<Session> session, View view, ReadOptions options,
           std::function<void()> on_over)
    : session_(std::move(session)),
      view_(view),
      options_(std::move(options)),
      on_over_(std::move(on_over)),
      search_(session_->log(), options_, session_->unread_echoes()),
      deadline_(loop),
      sampler_(loop) {}

void Wait::begin() {
  if (const auto why = certain_end()) return end(*why);
  if (options_.wait <= Duration(0)) return end(WaitEnd::elapsed);
  subscription_ = session_->changed.subscribe([this] { on_change(); });
  deadline_.start(options_.wait, [this] {
    end(session_->state() == TerminalState::open ? WaitEnd::elapsed : WaitEnd::exited);
  });
  if (options_.until.empty()) sampler_.start(shortest_interval, [this] { sample(); });
}

void Wait::on_change() {
  changed_at_ = os::Clock::now();
  samples_waiting_ = 0;
  if (const auto why = certain_end()) end(*why);
}

std::optional<WaitEnd> Wait::certain_end() {
  if (session_->at_rest()) return WaitEnd::exited;
  const ShellWatch* watch = session_->watch();
  // A caller who knows of this prompt, and names some text, is waiting for a background job.
  if (watch != nullptr && watch->finished() &&
      (!session_->finish_reported || (options_.until.empty() && !options_.until_output))) {
    return WaitEnd::finished;
  }
  if (const auto found = search_.check()) return found;
  if (options_.until.empty() && !options_.until_output) return std::nullopt;
  const auto screen = session_->unread_screen();
  if (!screen) return std::nullopt;
  if (options_.until_output) return WaitEnd::output;
  const bool shown = std::ranges::any_of(options_.until,
                                         [&](const auto& wanted) { return text::contains(*screen, wanted); });
  return shown ? std::optional(WaitEnd::matched) : std::nullopt;
}

void Wait::sample() {
  const auto why = estimated_end();
  if (why_) return;
  if (why) return end(*why);
  const Duration interval = samples_waiting_ > 0 ? shortest_interval : os::since(began_at_) / 4;
  sampler_.start(std::clamp(interval, shortest_interval, longest_interval), [this] { sample(); });
}

std::optional<WaitEnd> Wait::estimated_end() {
  // While output flows there is no need to look.
  if (os::since(changed_at_) < shortest_interval / 2) return std::nullopt;
  const std::optional<bool> waiting = session_->waits_for_input();
  samples_waiting_ = waiting.value_or(false) ? samples_waiting_ + 1 : 0;
  session_->catch_up();  // All that it wrote before it began to wait. New output resets the count.
  if (why_ || session_->state() != TerminalState::open) return std::nullopt;

  ShellWatch* watch = session_->watch();
  if (watch != nullptr && watch->interrupt_unanswered()) return std::nullopt;
  const bool editing =
      watch != nullptr && (watch->phase() == Phase::editing || watch->phase() == Phase::continuing);
  const bool quiet = !waiting && (watch == nullptr || editing) && os::since(changed_at_) >= quiet_time;
  const int needed = session_->last_key_was_escape() ? samples_needed_after_escape : samples_needed;
  if (samples_waiting_ < needed && !quiet) return std::nullopt;
  if (watch != nullptr) {
    watch->assume_prompt();
    if (const auto why = certain_end()) return why;
    // The command has ended, and only an unfinished line was typed ahead of its prompt.
    if (watch->phase() == Phase::editing && watch->exit_code() && !session_->finish_reported)
      return WaitEnd::finished;
    watch->release_held();
  }
  return quiet ? WaitEnd::quiet : WaitEnd::input;
}

void Wait::end(WaitEnd why) {
  if (why_) return;
  why_ = why;
  subscription_.reset();
  deadline_.cancel();
  sampler_.cancel();
  on_over_();
}

TerminalReply Wait::reply() {
  TerminalReply reply{session_->info(), session_->read(view_, options_), *why_};
  if (reply.state != TerminalState::open) return reply;
  if (reply.wait == WaitEnd::finished) session_->finish_reported = true;
  const bool all_taken = reply.wait == WaitEnd::finished || reply.wait == WaitEnd::input;
  if (all_taken && session_->log().cursor() == session_->log().ring().end()) session_->forget_echoes();
  // A shell at its own empty prompt waits for a command, which is not what this warns of.
  const ShellWatch* watch = session_->watch();
  if (watch != nullptr && watch->finished()) {
    reply.waiting_for_input = false;
  } else {
    reply.waiting_for_input = reply.wait == WaitEnd::input ? true : session_->waits_for_input();
  }
  return reply;
}

}  // namespace paddock::terminal
