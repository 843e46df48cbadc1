#pragma once

#include <paddock/terminal.hpp>

#include "output/log.hpp"
#include "range/ranges.hpp"
#include "screen/screen.hpp"
#include "terminal/keyboard.hpp"
#include "terminal/shell_watch.hpp"
#include "terminal/views.hpp"

namespace paddock::terminal {

Result<void> check_size(int cols, int rows);

/// One terminal: a range on a pty, its screen, its new output, and the watch on its shell.
class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(os::Loop& loop, std::string owner_name, const Command& command, const TerminalOptions& options);
  /// The launch goes on afterwards: see `range().starting()`.
  Result<void> start(range::Ranges& ranges, Command command, const TerminalOptions& options);

  Result<void> send(const Input& input);
  Result<void> type(std::string_view bytes);
  Result<void> resize(int cols, int rows);
  Result<void> signal(TerminalSignal signal);
  void close(std::string reason);

  [[nodiscard]] const range::LiveRange& range() const { return *range_; }
  [[nodiscard]] TerminalState state() const;
  /// Its range has finished, or its stop is unconfirmed.
  [[nodiscard]] bool at_rest() const { return range_->finished() || !range_->facts().detail.empty(); }
  /// It was closed, and nothing more can be done for it, with or without proof.
  [[nodiscard]] bool done_with() const { return closing_ && range_->finished(); }
  TerminalInfo info();

  /// Null if the program is not a watched shell, or is one no longer.
  [[nodiscard]] ShellWatch* watch() { return watch_ ? &*watch_ : nullptr; }
  /// Takes in all output so far, and notices a shell that has become another program.
  void catch_up();
  /// Whether the foreground work is blocked reading the terminal, with all input taken. Nothing if that
  /// cannot be seen.
  [[nodiscard]] std::optional<bool> waits_for_input() const;
  [[nodiscard]] bool last_key_was_escape() const { return keyboard_ && keyboard_->ends_with_escape(); }

  [[nodiscard]] const output::Log& log() const { return log_; }
  /// Lines that were sent, and whose echo may be in the unread output.
  [[nodiscard]] const Echoes& unread_echoes() const { return echoes_; }
  /// All input has been taken and all output read, so no echo is still to come.
  void forget_echoes() { echoes_.clear(); }
  /// The screen, if it is the alternate one and has changed since it was read.
  [[nodiscard]] std::optional<std::string> unread_screen() const;
  Excerpt read(View view, const ReadOptions& options);
  [[nodiscard]] std::uint64_t frame_number() const { return frame_number_; }
  [[nodiscard]] Frame frame() const;

  const std::string owner;
  const std::string label;
  std::string id;
  Notifier changed;
  bool finish_reported = false;  ///< The owner knows of the present prompt.

 private:
  void on_output(std::string_view bytes);
  void on_piece(std::string_view bytes);
  void on_mark(Mark mark);
  void tidy_after_command();
  std::string on_question(const Question& question);
  void on_range_changed();
  void stop_watching(std::string why);
  void free_if_closed();
  [[nodiscard]] Result<void> check_open() const;
  void follow_interrupt(int repeats_left = 2);
  void expect_echo(std::string_view text, const os::Pty::Modes& modes);
  [[nodiscard]] os::ProcessTable foreground() const;
  Judgement judge();

  os::Loop& loop_;
  std::string nonce_;
  os::Pty pty_;
  std::optional<Keyboard> keyboard_;
  std::shared_ptr<range::LiveRange> range_;
  Notifier::Subscription subscription_;
  MarkScanner scanner_;
  std::unique_ptr<screen::Screen> screen_;
  output::Log log_;
  Echoes echoes_;
  std::uint64_t frame_number_ = 1;
  std::uint64_t frame_read_ = 0;
  bool launched_ = false;
  bool closing_ = false;
  bool had_others_ = false;  ///< At the last look. A job may print its last line and be gone before the next.

  std::unique_ptr<ShellLink> link_;
  std::optional<ShellWatch> watch_;
  std::string why_unwatched_ = "the program is not a watched shell";
  std::string shell_image_;
  os::Timer hooks_overdue_;
  os::Timer interrupt_overdue_;
};

}  // namespace paddock::terminal
