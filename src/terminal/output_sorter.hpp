#pragma once

#include <set>
#include <vector>

#include "terminal/transcript.hpp"

namespace paddock::terminal {

/// Sorts a watched shell's output. What commands, background jobs and hooks print goes into the transcript.
/// Prompts and the echo of command lines do not. Where the two cannot be told apart, it goes in. It does no
/// I/O.
class OutputSorter {
 public:
  /// `may_have_others` tells whether any process but the shell may have printed since the last prompt.
  OutputSorter(Transcript& transcript, std::function<bool()> may_have_others)
      : transcript_(transcript), may_have_others_(std::move(may_have_others)) {}

  /// `cursor` and `size` are the screen's, before these bytes.
  void on_output(std::string_view bytes, screen::Position cursor, screen::Size size);
  void on_typed(std::string_view bytes);

  enum class Echo { has_come, is_next, never_comes };
  void on_command_start(Echo echo);
  /// Answers whether the shell has complained of a line that it did not run.
  bool on_hooks_begin();
  /// The same, as a prompt is about to be drawn.
  bool on_prompt_due();
  /// The command that was thought to have ended may be running on.
  void on_prompt_overdue();
  void on_drawing(bool begins);
  enum class Editor { untouched, holds_text, has_a_line_to_run };
  void on_prompt_ready(Editor editor);
  void on_redraw();
  void on_continuation();

  /// All of one read from the terminal has been given, and the shell is in its line editor.
  void on_batch_end(Editor editor);
  /// The shell has come to wait with something that was held back, such as completions.
  void release_held();

 private:
  enum class Stretch {
    command,
    echo,          ///< Up to the first line end, where no mark will tell.
    hooks,         ///< Passed on, but a theme's lines are taken back if they have not been read.
    maybe_prompt,  ///< The same, for a prompt that no hook has announced.
    prompt,
    editor,
  };

  [[nodiscard]] std::vector<std::string> take_held_lines();
  /// Takes the echo out of the lines, and answers with the index of the first line after it.
  std::optional<std::size_t> remove_echo(std::vector<std::string>& lines);
  /// A theme may erase an accepted line, and paint it again behind another prompt. This takes that out of
  /// what is held, and answers with what others have printed since the erasure.
  std::optional<std::string> take_repainted_line();
  bool end_editing_without_command();
  void pass_on(std::string_view text);
  void pass_on_unfamiliar(std::string_view text);

  Transcript& transcript_;
  std::function<bool()> may_have_others_;
  Stretch stretch_ = Stretch::hooks;
  std::string held_;
  int held_from_column_ = 0;
  screen::Size size_;
  std::vector<std::string> typed_lines_{1};  ///< Whose echo may be due. The last is unfinished.
  /// What themes print at each prompt: the lines that all have had but for numbers, and the last one's.
  std::set<std::string> every_prompts_shapes_;
  std::set<std::string> last_prompts_lines_;
  std::optional<std::string> drawing_;  ///< Set while a prompt is being drawn.
  std::string last_drawing_;
  bool prompt_was_marked_ = false;
  bool has_prompted_ = false;
};

}  // namespace paddock::terminal
