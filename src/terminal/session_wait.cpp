// What ends a wait on a terminal, and the reply that follows it.

#include <algorithm>

#include "terminal/session.hpp"
#include "text/strings.hpp"

namespace paddock::terminal {
namespace {

constexpr Duration quiet_time{500};
constexpr Duration shortest_interval{4};
constexpr Duration longest_interval{100};
/// One sample can catch a program between taking its input and acting on it in another thread or process.
constexpr int samples_needed = 3;
/// An editor waits some 100 ms to see whether Escape begins a longer key, and only then acts on it.
constexpr int samples_needed_after_escape = 50;

/// The program seems to wait for input, or has gone quiet. Nothing announces either, so they are sampled, and
/// only while a call waits.
class InputEstimate final : public work::Condition, public std::enable_shared_from_this<InputEstimate> {
 public:
  InputEstimate(range::Context& context, std::shared_ptr<Session> session,
                std::function<bool()> is_back_at_prompt)
      : scanner_(context.scanner),
        session_(std::move(session)),
        is_back_at_prompt_(std::move(is_back_at_prompt)),
        timer_(context.loop),
        subscription_(session_->changed.subscribe([this] {
          changed_at_ = os::Clock::now();
          samples_waiting_ = 0;
        })) {
    schedule();
  }

  std::optional<WaitEnd> check() override { return why_; }

 private:
  void schedule() {
    const Duration interval = samples_waiting_ > 0 ? shortest_interval : os::since(began_at_) / 4;
    timer_.start(std::clamp(interval, shortest_interval, longest_interval), [this] { sample(); });
  }

  void sample() {
    // While output flows there is no need to look.
    if (os::since(changed_at_) < shortest_interval / 2) return schedule();
    scanner_.post([weak = weak_from_this(), look = session_->waits_for_input(),
                   as_of = changed_at_](os::Worker::Gate& gate) {
      const std::optional<bool> waiting = look();
      // All that it wrote before it began to wait. That may end the wait in another way, and destroy this.
      gate.enter([&] {
        const auto session = weak.expired() ? nullptr : weak.lock()->session_;
        if (session) session->catch_up();
        if (const auto self = weak.lock()) self->on_sample(waiting, as_of);
      });
    });
  }

  void on_sample(std::optional<bool> waiting, os::Clock::time_point as_of) {
    samples_waiting_ = waiting.value_or(false) && as_of == changed_at_ ? samples_waiting_ + 1 : 0;
    why_ = estimate(waiting.has_value());
    if (!why_) return schedule();
    changed.notify();
  }

  std::optional<WaitEnd> estimate(bool observable) {
    if (session_->state() != TerminalState::open) return std::nullopt;
    ShellWatch* watch = session_->watch();
    if (watch != nullptr && watch->interrupt_unanswered()) return std::nullopt;
    const auto is_in = [&](ShellWatch::Phase phase) { return watch != nullptr && watch->phase() == phase; };
    const bool editing = is_in(ShellWatch::Phase::editing) || is_in(ShellWatch::Phase::continuing);
    const bool quiet = !observable && (watch == nullptr || editing) && os::since(changed_at_) >= quiet_time;
    const int needed = session_->last_key_was_escape() ? samples_needed_after_escape : samples_needed;
    if (samples_waiting_ < needed && !quiet) return std::nullopt;
    if (watch != nullptr) {
      watch->assume_prompt();
      // The second: the command has ended, and only an unfinished line was typed ahead of its prompt.
      if (is_back_at_prompt_() ||
          (is_in(ShellWatch::Phase::editing) && watch->exit_code() && !session_->finish_reported)) {
        return WaitEnd::finished;
      }
      watch->release_held();
    }
    return quiet ? WaitEnd::quiet : WaitEnd::input;
  }

  os::Worker& scanner_;
  std::shared_ptr<Session> session_;
  std::function<bool()> is_back_at_prompt_;
  os::Timer timer_;
  Notifier::Subscription subscription_;
  os::Clock::time_point began_at_ = os::Clock::now();
  os::Clock::time_point changed_at_ = began_at_;
  int samples_waiting_ = 0;  ///< In a row, with no output or input between them.
  std::optional<WaitEnd> why_;
};

}  // namespace

work::ConditionPtr Session::outcome(const ReadOptions& options) {
  const auto self = shared();
  const bool wants_text = !options.until.empty() || options.until_output;
  const auto exited = work::when({&changed}, [self] {
    return self->lifecycle().at_rest() ? std::optional(WaitEnd::exited) : std::nullopt;
  });
  // A caller who knows of this prompt, and names some text, is waiting for a background job.
  const auto is_back_at_prompt = [self, wants_text] {
    return self->watch_ && self->watch_->finished() && !(self->finish_reported && wants_text);
  };
  const auto printed = [self, search = EchoProofSearch(log, options, echoes_)]() mutable {
    return search.check();
  };
  const auto shown = [self, until = options.until, any = options.until_output]() -> std::optional<WaitEnd> {
    const auto screen = self->unread_screen();
    if (!screen) return std::nullopt;
    if (any) return WaitEnd::output;
    const auto is_shown = [&](const std::string& wanted) { return text::contains(*screen, wanted); };
    return std::ranges::any_of(until, is_shown) ? std::optional(WaitEnd::matched) : std::nullopt;
  };
  const bool estimates = options.until.empty() && options.wait > Duration(0);
  return work::any_of(
      {exited, work::once(changed, is_back_at_prompt), wants_text ? work::when({&changed}, printed) : nullptr,
       wants_text ? work::when({&changed}, shown) : nullptr,
       estimates ? std::make_shared<InputEstimate>(context_, self, is_back_at_prompt) : nullptr});
}

Deferred<TerminalReply> Session::reply(View view, const ReadOptions& options, WaitEnd why) {
  auto info = describe();
  Excerpt output = excerpt(view, options);
  auto waiting = already(std::optional<bool>());
  if (state() == TerminalState::open) {
    if (why == WaitEnd::finished) finish_reported = true;
    const bool all_taken = why == WaitEnd::finished || why == WaitEnd::input;
    // With all input taken and all output read, no echo is still to come.
    if (all_taken && log.cursor() == log.ring().end()) echoes_.clear();
    // A shell at its own empty prompt waits for a command, which is not what this warns of.
    const bool at_prompt = watch_ && watch_->finished();
    waiting = at_prompt || why == WaitEnd::input ? already(std::optional(!at_prompt)) : waits_for_input();
  } else if (why == WaitEnd::elapsed && options.wait > Duration(0)) {
    why = WaitEnd::exited;
  }
  return [info = std::move(info), output = std::move(output), why, waiting]() mutable {
    return TerminalReply{info(), std::move(output), why, waiting()};
  };
}

}  // namespace paddock::terminal
