#include "terminal/shell_watch.hpp"

#include <array>
#include <utility>

#include "text/strings.hpp"

namespace paddock::terminal {

ShellWatch::Action ShellWatch::action_for(Phase phase, Event event) {
  using enum Action;
  // clang-format off
  static constexpr std::array<std::array<Action, 7>, 6> table{{
    //                started asked         ended        ready   wants_more  prompt_assumed prompt_overdue
    /* starting */   {ignore, await_prompt, end_command, edit,   ignore,     edit,          ignore},
    /* running */    {run,    await_prompt, end_command, edit,   await_rest, edit,          ignore},
    /* asked */      {run,    await_prompt, end_command, edit,   await_rest, edit,          run_on},
    /* prompting */  {run,    end_command,  end_command, edit,   ignore,     edit,          ignore},
    /* editing */    {run,    await_prompt, ignore,      redraw, await_rest, ignore,        ignore},
    /* continuing */ {run,    await_prompt, end_command, edit,   await_rest, ignore,        ignore},
  }};
  // clang-format on
  return table.at(static_cast<std::size_t>(phase)).at(static_cast<std::size_t>(event));
}

ShellWatch::Action ShellWatch::apply(Event event, std::string_view token) {
  const Action action = action_for(phase_, event);
  const auto enter = [this](Phase phase) {
    phase_ = phase;
    prompt_ = Prompt::none_yet;
  };
  switch (action) {
    case Action::ignore: break;
    case Action::run:
      enter(Phase::running);
      outcome_ = Outcome::command;
      if (backlog_ == Backlog::one_line) backlog_ = Backlog::none;
      question_.reset();
      token_.clear();
      first_hooks_status_ = status_ = exit_code_ = std::nullopt;
      break;
    case Action::await_prompt: enter(Phase::asked); break;
    case Action::end_command: enter(Phase::prompting); break;
    case Action::run_on: enter(Phase::running); break;
    case Action::await_rest: enter(Phase::continuing); break;
    case Action::edit: come_to_prompt(token); break;
    case Action::redraw:
      // Without a question, this is all that shows of a line that ran nothing.
      if (!question_ && backlog_ == Backlog::one_line) prompt_ = Prompt::unsettled;
      break;
  }
  return action;
}

// An interrupt can come between the mark of a start and the shell's count of it. No command runs in the
// editor, though, so nothing there is a replay.
bool ShellWatch::is_replay(const Mark& mark) const {
  return mark.number != 0 && mark.number <= last_started_ && !in_editor();
}

ShellWatch::Action ShellWatch::on_mark(const Mark& mark) {
  if (is_replay(mark)) return Action::ignore;
  switch (mark.kind) {
    case Mark::Kind::command_starts: last_started_ = mark.number; return apply(Event::started);
    case Mark::Kind::hooks_begin:
      if (!first_hooks_status_) first_hooks_status_ = text::to_number<int>(mark.value);
      break;
    case Mark::Kind::command_ended: status_ = text::to_number<int>(mark.value); return apply(Event::ended);
    case Mark::Kind::ready: return apply(Event::ready, mark.value);
    case Mark::Kind::wants_more: return apply(Event::wants_more);
    case Mark::Kind::drawing_begins:
    case Mark::Kind::drawing_ends:
    case Mark::Kind::gave_up: break;
  }
  return Action::ignore;
}

ShellWatch::Action ShellWatch::on_question(const Question& question, std::string token, bool input_waiting) {
  const Action action = apply(Event::asked);
  question_ = question;
  if (question.status) status_ = question.status;
  signalled_ = false;  // It reaches the shell before our answer does, and so before this prompt.
  backlog_ = input_waiting ? Backlog::unknown : Backlog::none;
  if (input_waiting || question.has_traps) close_interrupt();
  const bool recalls_a_line = !input_waiting && std::exchange(history_recall_pending_, false);
  token_ = input_waiting || recalls_a_line ? "" : std::move(token);
  return action;
}

void ShellWatch::come_to_prompt(std::string_view token) {
  phase_ = Phase::editing;
  if (outcome_ != Outcome::nothing) exit_code_ = own_status();
  outcome_ = Outcome::nothing;
  first_hooks_status_.reset();
  if (backlog_ != Backlog::none) {
    prompt_ = Prompt::unsettled;
  } else if (!question_) {
    prompt_ = Prompt::presumed_empty;
    signalled_ = false;
  } else {
    prompt_ = !token_.empty() && token == token_ ? Prompt::proven_empty : Prompt::may_hold_text;
  }
  if (prompt_ == Prompt::proven_empty) close_interrupt();
  doubt_ = standing_doubt_;
  if (doubt_.empty()) doubt_ = question_ ? question_->doubt : "the shell no longer runs Paddock's hooks";
  if (doubt_.empty() && prompt_ != Prompt::proven_empty) doubt_ = "the line editor may hold text";
}

std::optional<int> ShellWatch::own_status() const {
  // A line that ran nothing leaves the status as it was, unless it was rejected.
  if (outcome_ == Outcome::complaint && status_ == 0) return std::nullopt;
  // An interrupt that meets the hooks, after the command has ended, puts its own status in the command's
  // place.
  const bool in_doubt =
      outcome_ == Outcome::interrupted_command && first_hooks_status_ && first_hooks_status_ != status_;
  return in_doubt ? std::nullopt : status_;
}

bool ShellWatch::wants_a_look() const {
  if (!in_editor()) return question_.has_value();
  const bool line_was_ended =
      last_key_ == '\x03' || (prompt_ == Prompt::unsettled && (last_key_ == '\r' || last_key_ == '\n'));
  return phase_ == Phase::editing && !question_ && prompt_ <= Prompt::unsettled && line_was_ended;
}

ShellWatch::Action ShellWatch::on_seen_reading(bool in_editor) {
  if (!wants_a_look() || (!in_editor && (!question_ || question_->has_editor))) return Action::ignore;
  if (!question_) {
    backlog_ = Backlog::none;
    come_to_prompt({});
    return Action::ignore;
  }
  if (question_->doubt.empty()) question_->doubt = "the shell's prompt has shown no mark";
  return apply(Event::prompt_assumed, std::string(token_));
}

ShellWatch::Action ShellWatch::on_input(std::string_view bytes) {
  const std::size_t line_end = bytes.find_first_of("\r\n");
  const bool had_blank_line = at_empty_prompt();
  if (phase_ != Phase::editing || backlog_ > Backlog::text) {
    backlog_ = Backlog::unknown;
  } else if (line_end == std::string_view::npos) {
    backlog_ = Backlog::text;
  } else {
    backlog_ = line_end + 1 == bytes.size() ? Backlog::one_line : Backlog::unknown;
  }
  // After Ctrl-O, the next prompt begins with a line from the history.
  history_recall_pending_ = history_recall_pending_ || text::contains(bytes, "\x0f");
  last_key_ = bytes.back();
  signalled_ = interrupt_open_ = false;
  exit_code_.reset();
  token_.clear();
  prompt_ = Prompt::none_yet;

  const std::string_view line = text::trim(bytes.substr(0, line_end));
  const bool runs_nothing =
      line_end == std::string_view::npos || (had_blank_line && (line.empty() || line[0] == '#'));
  const bool start_is_unmarked = question_ && question_->showing != Question::Showing::marks;
  return start_is_unmarked && in_editor() && !runs_nothing ? apply(Event::started) : Action::ignore;
}

// A signal may set the shell to work, but it types nothing, so an empty prompt stays one.
void ShellWatch::on_signal() {
  signalled_ = true;
  token_.clear();
}

void ShellWatch::on_interrupt() {
  interrupt_open_ = standing_doubt_.empty() && !(question_ && question_->has_traps);
  if (outcome_ == Outcome::command) outcome_ = Outcome::interrupted_command;
}

bool ShellWatch::interrupt_unanswered() const {
  return interrupt_open_ && (in_editor() || (phase_ != Phase::running && question_));
}

bool ShellWatch::would_take_answers() const {
  if (!question_ || phase_ == Phase::running) return false;
  return in_editor() ? prompt_ > Prompt::unsettled : question_->doubt.empty();
}

Judgement ShellWatch::judge() const {
  switch (phase_) {
    case Phase::starting: return {Activity::busy, "the shell is starting"};
    case Phase::running: return {Activity::busy, "a command is running"};
    case Phase::asked:
    case Phase::prompting: return {Activity::busy, "the shell is preparing its prompt"};
    case Phase::continuing: return {Activity::busy, "the shell waits for the rest of a command"};
    case Phase::editing: break;
  }
  if (signalled_) return {Activity::unknown, "no prompt has come since the signal"};
  if (!at_settled_prompt()) return {Activity::busy, "input is queued, or typed and not submitted"};
  return {doubt_.empty() ? Activity::idle : Activity::unknown, doubt_};
}

}  // namespace paddock::terminal
