#pragma once

#include <optional>
#include <paddock/terminal.hpp>

#include "terminal/marks.hpp"
#include "terminal/question.hpp"

namespace paddock::terminal {

struct Judgement {
  Activity activity = Activity::unknown;
  std::string reason{};
};

/// What a shell's marks, its hooks' questions and our own writes prove about it. It does no I/O, and a read
/// never changes it.
///
/// A prompt alone proves nothing, since type-ahead may be about to run. So the shell gets a fresh token
/// before each prompt, which is remembered only if no input was waiting then, and forgotten at any write. The
/// prompt is empty if it shows the remembered token. Where the shell has not asked, we count the lines that
/// we have sent.
class ShellWatch {
 public:
  enum class Phase {
    starting,
    running,
    asked,  ///< The hooks have asked for a token. A command may have run them, so no prompt need follow.
    prompting,
    editing,
    continuing,
  };
  enum class Event { started, asked, ended, ready, wants_more, prompt_assumed, prompt_overdue };
  enum class Action { ignore, run, await_prompt, end_command, edit, redraw, await_rest, run_on };
  /// The table.
  static Action action_for(Phase phase, Event event);

  /// With a `standing_doubt`, the shell never asks and is never idle.
  explicit ShellWatch(std::string standing_doubt = {}) : standing_doubt_(std::move(standing_doubt)) {}

  // What the shell does. Each answers with what it made of it.
  Action on_mark(const Mark& mark);
  [[nodiscard]] bool is_replay(const Mark& mark) const;
  Action on_question(const Question& question, std::string token, bool input_waiting);
  /// The shell has rejected a line without running it, and said why.
  void on_complaint() { outcome_ = Outcome::complaint; }

  // What the kernel shows, where marks are missing.
  /// Whether to look if the shell is blocked reading, with all input taken.
  [[nodiscard]] bool wants_a_look() const;
  /// It is. `in_editor`: with its terminal in a line editor's modes.
  Action on_seen_reading(bool in_editor);
  Action on_prompt_overdue() { return apply(Event::prompt_overdue); }

  // What we do to it.
  Action on_input(std::string_view bytes);
  void on_signal();
  /// Follows the input or signal that it was.
  void on_interrupt();
  void close_interrupt() { interrupt_open_ = false; }

  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] bool in_editor() const { return phase_ == Phase::editing || phase_ == Phase::continuing; }
  /// A prompt has come since the last input, and nothing is known to wait behind it.
  [[nodiscard]] bool finished() const { return at_settled_prompt() && !interrupt_open_; }
  /// An interrupt has met the shell itself, and no clean prompt has followed.
  [[nodiscard]] bool interrupt_unanswered() const;
  [[nodiscard]] bool at_empty_prompt() const {
    return prompt_ == Prompt::proven_empty || prompt_ == Prompt::presumed_empty;
  }
  [[nodiscard]] bool has_backlog() const { return backlog_ != Backlog::none; }
  /// What is typed next may get past the line editor, to a command that has yet to start.
  [[nodiscard]] bool command_queued() const { return backlog_ > Backlog::text || !in_editor(); }
  /// Whether the answer to a query would reach the line editor, and not whoever asked.
  [[nodiscard]] bool would_take_answers() const;
  /// Of the last command, if one has ended since the last input.
  [[nodiscard]] std::optional<int> exit_code() const { return exit_code_; }
  /// Of the shell alone: other processes are the caller's to look for.
  [[nodiscard]] Judgement judge() const;

 private:
  /// What we have sent that the shell may not have dealt with.
  enum class Backlog { none, text, one_line, unknown };
  enum class Prompt { none_yet, unsettled, may_hold_text, presumed_empty, proven_empty };
  /// What has come of the last line.
  enum class Outcome { nothing, complaint, command, interrupted_command };

  Action apply(Event event, std::string_view token = {});
  void come_to_prompt(std::string_view token);
  [[nodiscard]] std::optional<int> own_status() const;
  [[nodiscard]] bool at_settled_prompt() const { return prompt_ > Prompt::unsettled && !signalled_; }

  std::string standing_doubt_;
  Phase phase_ = Phase::starting;
  Backlog backlog_ = Backlog::none;
  Prompt prompt_ = Prompt::none_yet;
  Outcome outcome_ = Outcome::nothing;
  std::uint64_t last_started_ = 0;
  std::optional<Question> question_;  ///< About the present prompt, or the one that is due.
  std::string token_;                 ///< Empty if none is remembered.
  std::string doubt_;
  std::optional<int> first_hooks_status_;
  std::optional<int> status_;
  std::optional<int> exit_code_;
  char last_key_ = 0;
  bool signalled_ = false;
  bool interrupt_open_ = false;
  bool history_recall_pending_ = false;
};

}  // namespace paddock::terminal
