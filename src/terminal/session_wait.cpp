// What ends a wait on a terminal, and the reply that follows it.

#include <algorithm>

#include "terminal/relays.hpp"
#include "terminal/session.hpp"
#include "work/listening.hpp"

namespace paddock::terminal {
namespace {

using Awaited = os::Pty::Awaited;

constexpr Duration quiet_time{500};
constexpr Duration shortest_interval{4};
constexpr Duration longest_interval{100};
/// A sample of a large range is slow, and is then taken so seldom that it costs a small part of one
/// processor.
constexpr int pause_for_each_cost = 60;
/// One sample can catch a program between taking its input and acting on it in another thread or process.
constexpr int samples_needed = 3;
/// An editor waits some 100 ms to see whether Escape begins a longer key, and only then acts on it.
constexpr Duration time_to_act_on_escape{200};

/// Whether the caller has said what to wait for.
bool names_a_sign(const ReadOptions& options) {
  return !options.until.empty() || options.until_output || options.quiet || options.until_port;
}

}  // namespace

std::optional<bool> InputSample::waits_for_input() const {
  if (awaited == Awaited::unknown || relayed) return std::nullopt;
  return awaited == Awaited::yes && input_taken;
}

/// The program seems to wait for input, has answered and gone quiet, or does not read what it was sent.
/// Nothing announces these, so they are sampled, and only while a call waits.
class InputEstimate final : public work::Condition, public std::enable_shared_from_this<InputEstimate> {
 public:
  InputEstimate(std::shared_ptr<Session> session, Duration wait)
      : session_(std::move(session)),
        // Type-ahead behind a short command is no mistake.
        time_to_read_(std::max<Duration>(wait / 3, std::chrono::seconds(2))),
        outlasts_quiet_time_(wait > quiet_time),
        timer_(session_->context.loop),
        subscription_(session_->changed.subscribe([this] {
          changed_at_ = os::Clock::now();
          samples_waiting_ = 0;
        })) {
    schedule();
  }

  std::optional<WaitEnd> check() override { return why_; }

 private:
  void schedule(Duration cost = {}) {
    const Duration interval = samples_waiting_ > 0 ? shortest_interval : os::since(began_at_) / 4;
    const Duration least = samples_waiting_ > 0 ? Duration(0) : pause_for_each_cost * cost;
    timer_.start(std::max(std::clamp(interval, shortest_interval, longest_interval), least),
                 [this] { sample(); });
  }

  void sample() {
    // While output flows there is no need to look.
    if (os::since(changed_at_) < shortest_interval / 2 && os::since(began_at_) < time_to_read_)
      return schedule();
    session_->context.scanner.post([weak = weak_from_this(), look = session_->sample_input(),
                                    as_of = changed_at_](os::Worker::Gate& gate) {
      const auto began = os::Clock::now();
      const InputSample sample = look();
      const Duration cost = os::since(began);
      // All that it wrote before it began to wait. That may end the wait in another way, and destroy this.
      gate.enter([&] {
        const auto session = weak.expired() ? nullptr : weak.lock()->session_;
        if (session) session->catch_up();
        if (const auto self = weak.lock()) self->on_sample(sample, as_of, began, cost);
      });
    });
  }

  void on_sample(const InputSample& sample, os::Clock::time_point as_of, os::Clock::time_point taken_at,
                 Duration cost) {
    samples_waiting_ =
        sample.waits_for_input().value_or(false) && as_of == changed_at_ ? samples_waiting_ + 1 : 0;
    why_ = estimate(sample, taken_at);
    if (!why_) return schedule(cost);
    changed.notify();
  }

  std::optional<WaitEnd> estimate(const InputSample& sample, os::Clock::time_point taken_at) {
    const Session& session = *session_;
    if (session.state() != TerminalState::open) return std::nullopt;
    // The caller is waiting for somebody else to answer.
    if (!follows_send_ &&
        (session.frame_of_known_question_ == session.frame_number_ || session.person_typed_at_))
      return std::nullopt;
    const ShellWatch* watch = session.watch();
    // The shell's own look will tell more.
    if (watch != nullptr &&
        (watch->interrupt_unanswered() || (watch->wants_a_look() && session.shell_is_in_editor())))
      return std::nullopt;
    if (follows_send_ && !sample.input_taken && !session.sent_to_prompt_ &&
        os::since(began_at_) >= time_to_read_)
      return WaitEnd::elapsed;
    if (!session.keyboard_->drained()) struck_at_ = os::Clock::now();
    const Duration silence = os::since(std::max(changed_at_, struck_at_));
    const bool waits = samples_waiting_ >= samples_needed &&
                       (!session.keyboard_->ends_with_escape() || silence >= time_to_act_on_escape);
    // On a busy machine samples are slow and far apart. Silence must not overtake what they are about to
    // show.
    const bool is_quiet =
        outlasts_quiet_time_ && samples_waiting_ == 0 && silence - os::since(taken_at) >= quiet_time;
    if (!waits && !(is_quiet && silence_ends_it(sample))) return std::nullopt;
    if (watch != nullptr) {
      // The command has ended, and only an unfinished line was typed ahead of its prompt.
      if (watch->phase() == ShellWatch::Phase::editing && watch->exit_code() && !session.finish_reported)
        return WaitEnd::finished;
      if (watch->in_editor()) session.shell_->release_held();
    }
    return waits ? WaitEnd::input : WaitEnd::quiet;
  }

  /// Not where something better is to come: the end of a watched shell's command, or a read that will be
  /// seen.
  [[nodiscard]] bool silence_ends_it(const InputSample& sample) const {
    const Session& session = *session_;
    const bool command_runs = session.shell_ && !session.watch()->in_editor();
    if (sample.awaited == Awaited::unknown && !sample.relayed && !command_runs) return true;
    if (session.shell_ && session.watch()->phase() == ShellWatch::Phase::starting)
      return sample.awaited == Awaited::unknown && session.screen_->cursor().col > 0;
    if (had_unread_output_) return true;
    if (!session.answered_ || !sample.input_taken || sample.awaited == Awaited::for_relaying) return false;
    const os::Pty::Modes modes = session.pty_.modes();
    if (!modes.longest_line || sample.awaited == Awaited::beside_work ||
        (follows_send_ && !session.shell_ && !sample.runs_a_job))
      return true;
    const bool may_be_asking = !modes.echoes || session.screen_->cursor().col > 0;
    return may_be_asking && !sample.waits_for_input();
  }

  std::shared_ptr<Session> session_;
  bool follows_send_ = !session_->waiting_send_.expired();
  bool had_unread_output_ = !follows_send_ && session_->has_unread_output();
  Duration time_to_read_;
  bool outlasts_quiet_time_;  ///< A shorter wait can seem quiet only by a race with its own deadline.
  os::Timer timer_;
  Notifier::Subscription subscription_;
  os::Clock::time_point began_at_ = os::Clock::now();
  os::Clock::time_point changed_at_ = began_at_;
  os::Clock::time_point struck_at_ = began_at_;  ///< When keys were last seen still to be on their way.
  int samples_waiting_ = 0;                      ///< In a row, with no output or input between them.
  std::optional<WaitEnd> why_;
};

std::function<InputSample()> Session::sample_input() const {
  if (state() != TerminalState::open) return [] { return InputSample{.input_taken = true}; };
  if (range().launching()) return [] { return InputSample{.awaited = Awaited::no}; };
  // Looked at first: one that sleeps in a read after all input is gone has begun a new wait.
  const bool input_taken = keyboard_->drained() && !pty_.has_unread_input();
  return [input_taken, look = range().members(), group = pty_.foreground_group(), device = pty_.device(),
          leader = range().leader().pid] {
    const os::ProcessTable members = look();
    os::ProcessTable foreground = members;
    std::erase_if(foreground, [&](const auto& entry) { return entry.group != group; });
    InputSample sample{.awaited = os::Pty::is_awaited_by(device, foreground, members),
                       .input_taken = input_taken,
                       .runs_a_job = group != 0 && group != leader};
    sample.relayed = std::ranges::any_of(foreground, [&](const os::ProcessEntry& entry) {
      return is_multiplexer(entry.name) || (is_remote_client(entry.name) && sample.awaited != Awaited::no);
    });
    return sample;
  };
}

work::ConditionPtr Session::outcome(const ReadOptions& options) {
  const auto self = shared();
  const bool wants_text = !options.until.empty() || options.until_output;
  const auto exited = work::when({&changed}, [self] {
    return self->lifecycle().at_rest() ? std::optional(WaitEnd::exited) : std::nullopt;
  });
  // A caller who knows of this prompt, and names something else, is waiting for a background job.
  // So is one who names a port, after a command that has gone well.
  const auto is_back_at_prompt = [self, wants_more = names_a_sign(options), port = options.until_port] {
    return self->resting_shell() != 0 && !(self->finish_reported && wants_more) &&
           !(port && self->watch()->exit_code() == 0);
  };
  if (options.fresh) transcript_.flush();
  const auto printed = [self, search = EchoProofSearch(log, options, echoes_)]() mutable {
    return search.check(self->transcript_.pending());
  };
  const auto shown = [self, until = output::Phrases(options.until), any = options.until_output,
                      stale = options.fresh ? frame_number_ : 0]() -> std::optional<WaitEnd> {
    const auto screen = self->frame_number_ == stale ? std::nullopt : self->unread_screen();
    if (!screen) return std::nullopt;
    if (any) return WaitEnd::output;
    return until.find_in(*screen) ? std::optional(WaitEnd::matched) : std::nullopt;
  };
  const bool estimates =
      (!names_a_sign(options) || options.until_output) && options.until.empty() && options.wait > Duration(0);
  return work::any_of({exited, work::once(changed, is_back_at_prompt),
                       wants_text ? work::when({&changed}, printed) : nullptr,
                       wants_text ? work::when({&changed}, shown) : nullptr,
                       estimates ? std::make_shared<InputEstimate>(self, *options.wait) : nullptr});
}

Draft<TerminalReply> Session::reply(View view, const ReadOptions& options, WaitEnd why) {
  if (why == WaitEnd::finished) finish_reported = true;
  // Whether the opening meets the first question is a matter of timing, so only a password counts then.
  const auto asks_for_secret = [&] { return pty_.modes().longest_line && !pty_.modes().echoes; };
  const bool is_opening = !std::exchange(has_replied_, true);
  if (why == WaitEnd::input && (!is_opening || asks_for_secret())) frame_of_known_question_ = frame_number_;
  auto info = describe();
  Draft<Excerpt> output = excerpt(view, options);
  // The read may have added to the log.
  info.include(log_file(), [](TerminalInfo& terminal) -> auto& { return terminal.log; });
  TerminalReply known{{}, {}, why};
  if (screen_->on_alternate_screen()) {
    for (auto& [row, text] : screen_->highlighted()) known.highlighted.push_back({row + 1, std::move(text)});
  }
  if (why == WaitEnd::matched) known.matched_line = matched_line(output.value.text, options);
  std::function<InputSample()> look;
  if (state() == TerminalState::open) {
    const bool all_taken = why == WaitEnd::finished || why == WaitEnd::input;
    // With all input taken and all output read, no echo is still to come.
    if (all_taken && log.cursor() == log.ring().end()) echoes_.clear();
    // A shell at its own empty prompt waits for a command, which is not what this warns of.
    const bool at_prompt = shell_ && watch()->finished();
    known.waiting_for_input = !at_prompt;
    if (!at_prompt && why != WaitEnd::input) look = sample_input();
  } else if (why == WaitEnd::elapsed && options.wait > Duration(0)) {
    known.wait = WaitEnd::exited;
  }
  const bool has_waited = why == WaitEnd::elapsed && options.wait > Duration(0) && !sent_to_prompt_;
  Draft<TerminalReply> draft(std::move(known));
  draft.subject = this;
  draft.include(std::move(info), [](TerminalReply& reply) -> TerminalInfo& { return reply; });
  draft.include(std::move(output), [](TerminalReply& reply) -> Excerpt& { return reply.output; });
  draft.then([told = told_, look, has_waited, port = work::awaited_port(options)](TerminalReply& reply) {
    if (reply.wait == WaitEnd::elapsed && port && work::has_port(reply.range.ports, *port))
      reply.wait = WaitEnd::listening;
    if (look) {
      const InputSample sample = look();
      reply.waiting_for_input = sample.waits_for_input();
      reply.relayed = sample.relayed;
      reply.input_unread = has_waited && !sample.input_taken;
    }
    const std::lock_guard lock(told->mutex);
    const auto before = std::exchange(told->judgement, Judgement{reply.activity, reply.activity_reason});
    reply.activity_changed =
        !before || before->activity != reply.activity || before->reason != reply.activity_reason;
  });
  return draft;
}

}  // namespace paddock::terminal
