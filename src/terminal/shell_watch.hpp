#pragma once

#include <optional>
#include <paddock/terminal.hpp>

#include "terminal/marks.hpp"
#include "terminal/shell_link.hpp"

namespace paddock::terminal {

struct Judgement {
  Activity activity = Activity::unknown;
  std::string reason{};
};

/// What the marks, the hooks' questions and our own writes prove about a shell. It does no I/O.
///
/// A prompt alone proves nothing, since type-ahead may be about to run. So the shell gets a fresh token
/// before each prompt, which is remembered only if no input was waiting then, and forgotten at any write. The
/// prompt is empty if it shows the remembered token.
///
/// It also sorts the output: a command's passes on, and prompts and the echo of a command line do not.
class ShellWatch {
 public:
  enum class Phase { starting, running, prompting, editing, continuing };

  /// `has_others` tells whether any other process in the range may have printed.
  ShellWatch(std::function<void(std::string_view)> keep_output, std::function<bool()> has_others)
      : keep_output_(std::move(keep_output)), has_others_(std::move(has_others)) {}

  void on_output(std::string_view bytes);
  void on_mark(Mark mark);
  /// All the output and marks of one read from the terminal have been given.
  void on_batch_end();
  /// Returns the token for the prompt that is next.
  std::string on_question(const Question& question, bool input_waiting);
  /// If a prompt was asked about and has shown no mark, it is taken to be there.
  void assume_prompt();
  void on_input(std::string_view bytes);
  void on_signal();
  /// Follows the input or signal that it was.
  void on_interrupt() { interrupt_open_ = !has_traps_; }
  void close_interrupt() { interrupt_open_ = false; }
  /// The shell has come to wait with something that was held back, such as completions or a hook's question.
  void release_held();

  [[nodiscard]] Phase phase() const { return phase_; }
  /// A prompt has come since the last input, and nothing is known to wait behind it.
  [[nodiscard]] bool finished() const { return finished_ && !interrupt_open_; }
  /// An interrupt has met the shell itself, and no clean prompt has followed.
  [[nodiscard]] bool interrupt_unanswered() const;
  [[nodiscard]] bool at_empty_prompt() const { return proven_empty_; }
  /// What is typed next may get past the line editor, to a command that has yet to start.
  [[nodiscard]] bool command_queued() const { return command_queued_ || phase_ == Phase::prompting; }
  /// Whether the answer to a query would reach the line editor, and not whoever asked.
  [[nodiscard]] bool would_take_answers() const;
  /// Of the last command, if one has ended since the last input.
  [[nodiscard]] std::optional<int> exit_code() const { return exit_code_; }
  /// Of the shell alone: other processes are the caller's to look for.
  [[nodiscard]] Judgement judge() const;

 private:
  void on_output_end(std::string_view status);
  void on_ready(std::string_view token);
  void release_text();
  void void_proof();

  std::function<void(std::string_view)> keep_output_;
  std::function<bool()> has_others_;
  Phase phase_ = Phase::starting;
  std::string held_;
  std::string token_;  ///< Empty if none is remembered.
  std::string doubt_;
  std::optional<int> exit_code_;
  bool asked_ = false;            ///< The hooks have asked about the present prompt.
  bool input_since_end_ = false;  ///< Input may be waiting for the present prompt.
  bool command_queued_ = false;
  bool signalled_ = false;
  bool interrupt_open_ = false;
  bool has_traps_ = false;
  bool muted_ = false;
  bool history_recall_pending_ = false;
  bool drawing_ = false;           ///< The output is a prompt.
  bool prompt_set_apart_ = false;  ///< Marks have kept the present prompt out of `held_`.
  bool finished_ = false;
  bool proven_empty_ = false;
};

}  // namespace paddock::terminal
