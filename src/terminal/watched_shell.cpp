#include "terminal/watched_shell.hpp"

#include <algorithm>

#include "os/host/host.hpp"

namespace paddock::terminal {
namespace {

using Action = ShellWatch::Action;
using Phase = ShellWatch::Phase;

/// After a question, until what follows is no longer held back as a prompt.
constexpr Duration time_to_begin_prompt{100};
/// Where the kernel does not show a read, the editor's modes and this much time stand in for it.
constexpr Duration time_to_show_prompt{300};
constexpr Duration longest_looking = std::chrono::seconds(10);

}  // namespace

WatchedShell::WatchedShell(Surroundings terminal, const Dialect& dialect)
    : terminal_(std::move(terminal)),
      watch_(dialect.standing_doubt()),
      sorter_(terminal_.transcript, [this] { return may_have_others(); }),
      next_look_(terminal_.context.loop),
      interrupt_overdue_(terminal_.context.loop) {}

void WatchedShell::retire() {
  retired_ = true;
  sorter_.release_held();
  next_look_.cancel();
  interrupt_overdue_.cancel();
}

void WatchedShell::on_output(std::string_view bytes, screen::Position cursor, screen::Size size) {
  ++events_;
  sorter_.on_output(bytes, cursor, size);
}

void WatchedShell::on_mark(const Mark& mark) {
  ++events_;
  if (mark.kind == Mark::Kind::gave_up) last_abandoned_question_ = mark.number;
  if (watch_.is_replay(mark)) return;
  if (mark.kind == Mark::Kind::drawing_begins || mark.kind == Mark::Kind::drawing_ends)
    return sorter_.on_drawing(mark.kind == Mark::Kind::drawing_begins);
  if (mark.kind == Mark::Kind::hooks_begin) {
    terminal_.on_command_end();
    if (sorter_.on_hooks_begin()) watch_.on_complaint();
  }
  act(watch_.on_mark(mark));
}

void WatchedShell::act(Action action, OutputSorter::Echo echo) {
  switch (action) {
    case Action::ignore: return;
    case Action::run:
      sorter_.on_command_start(echo);
      ++commands_;
      return;
    case Action::await_prompt:
    case Action::end_command:
      terminal_.on_command_end();
      if (sorter_.on_prompt_due()) watch_.on_complaint();
      return;
    case Action::edit:
      return sorter_.on_prompt_ready(watch_.at_empty_prompt() ? OutputSorter::Editor::untouched
                                                              : OutputSorter::Editor::holds_text);
    case Action::redraw: return sorter_.on_redraw();
    case Action::await_rest: return sorter_.on_continuation();
    case Action::run_on: return sorter_.on_prompt_overdue();
  }
}

void WatchedShell::on_batch_end() {
  plan_look();
  if (watch_.phase() != Phase::editing) return;
  using Editor = OutputSorter::Editor;
  if (watch_.at_empty_prompt() && watch_.finished()) return sorter_.on_batch_end(Editor::untouched);
  const bool line_is_due = watch_.command_queued() || watch_.interrupt_unanswered();
  sorter_.on_batch_end(line_is_due ? Editor::has_a_line_to_run : Editor::holds_text);
}

std::string WatchedShell::on_question(const Question& question) {
  // We were suspended, and the shell has gone on. What it does with its terminal now is not ours to touch.
  if (question.number <= last_abandoned_question_) return {};
  Keyboard& keyboard = terminal_.keyboard;
  keyboard.withdraw_stray_answers();
  std::string token = os::random_token();
  ++events_;
  act(watch_.on_question(question, token, !keyboard.drained() || terminal_.pty.has_any_input()));
  echo_of_unmarked_start_ = question.showing == Question::Showing::nothing ? OutputSorter::Echo::never_comes
                                                                           : OutputSorter::Echo::is_next;
  looking_since_.reset();
  plan_look();
  return token;
}

void WatchedShell::on_input(std::string_view bytes) {
  ++events_;
  sorter_.on_typed(bytes);
  act(watch_.on_input(bytes), echo_of_unmarked_start_);
  if (bytes.ends_with('\x03')) follow_interrupt();
  looking_since_.reset();
  plan_look();
}

void WatchedShell::on_signal(TerminalSignal signal) {
  watch_.on_signal();
  if (signal == TerminalSignal::interrupt) follow_interrupt();
}

std::function<void()> WatchedShell::when_found_alone() {
  if (watch_.phase() != Phase::editing) return [] {};
  return [found = found_alone_after_, commands = commands_] { *found = commands; };
}

void WatchedShell::catch_up() {
  // A job may have printed its last line just before it was found gone, so that is taken in first.
  const std::uint64_t found = *found_alone_after_;
  terminal_.range.catch_up();
  alone_after_ = found;
}

void WatchedShell::plan_look() {
  if (!watch_.wants_a_look()) {
    looking_since_.reset();
    return next_look_.cancel();
  }
  if (looking_since_) return;
  looking_since_ = os::Clock::now();
  prompt_is_read_ = false;
  next_look_.start(Duration(10), [this] { look(); });
}

void WatchedShell::look() {
  const Keyboard& keyboard = terminal_.keyboard;
  // Asked first: one that sleeps in a read after all input is gone has begun a new wait.
  const bool may_be_reading =
      has_foreground() && keyboard.drained() && !keyboard.owes_answers() && !terminal_.pty.has_unread_input();
  if (!may_be_reading) return on_look(os::Pty::Awaited::no);
  terminal_.context.scanner.post([weak = weak_from_this(), shell = terminal_.range.leader(),
                                  device = terminal_.pty.device(), as_of = events_](os::Worker::Gate& gate) {
    const auto awaited = os::Pty::is_awaited_by(device, {{.id = shell}}, {});
    gate.enter(weak, [&](WatchedShell& self) {
      if (!self.retired_) self.terminal_.catch_up();
      if (!self.retired_) self.on_look(self.events_ == as_of ? awaited : os::Pty::Awaited::no);
    });
  });
}

void WatchedShell::on_look(os::Pty::Awaited awaited) {
  if (!looking_since_) return;
  const Duration spent = os::since(*looking_since_);
  const bool in_editor = terminal_.pty.modes().edits_line;
  const bool unseen = awaited == os::Pty::Awaited::unknown;
  prompt_is_read_ = awaited == os::Pty::Awaited::yes || unseen;
  if (prompt_is_read_ && (!unseen || spent >= time_to_show_prompt)) {
    act(watch_.on_seen_reading(in_editor));
  }
  if (!in_editor && spent >= time_to_begin_prompt) act(watch_.on_prompt_overdue());
  if (!watch_.wants_a_look()) {
    looking_since_.reset();
    return terminal_.on_change();
  }
  if (spent < longest_looking) next_look_.start(std::min(spent / 2, Duration(250)), [this] { look(); });
}

/// A shell that is interrupted as it comes to its prompt may notice that only at the next key, and then drops
/// that key: `echo` would run as `cho`. Another interrupt does no harm there, and brings a clean prompt.
void WatchedShell::follow_interrupt(int repeats_left) {
  constexpr Duration time_to_answer{100};
  watch_.on_interrupt();
  interrupt_overdue_.start(time_to_answer, [this, repeats_left] {
    const auto self = shared_from_this();
    terminal_.catch_up();
    if (retired_) return;
    if (repeats_left > 0 && watch_.interrupt_unanswered() && has_foreground()) {
      // A slow prompt is left to finish.
      if (!watch_.in_editor() && !prompt_is_read_) return follow_interrupt(repeats_left);
      watch_.on_signal();
      os::send(terminal_.range.leader(), {os::Signal::interrupt});
      return follow_interrupt(repeats_left - 1);
    }
    watch_.close_interrupt();
    terminal_.on_change();
  });
}

}  // namespace paddock::terminal
