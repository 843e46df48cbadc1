#pragma once

#include <atomic>
#include <paddock/terminal.hpp>

#include "screen/screen.hpp"
#include "terminal/keyboard.hpp"
#include "terminal/shell_watch.hpp"
#include "terminal/views.hpp"
#include "work/registry.hpp"

namespace paddock::terminal {

Result<void> check_size(int cols, int rows);

/// One terminal: a range on a pty, its screen, its new output, and the watch on its shell.
class Session final : public work::RangeEntry {
 public:
  Session(range::Context& context, std::string its_owner, const Command& command,
          const TerminalOptions& options);
  /// Makes the pty and the shell's files. Call it without the lock.
  Result<range::Request> prepare(Command command, const TerminalOptions& options,
                                 const range::Defaults& defaults);
  /// The launch goes on afterwards.
  Result<void> start(work::Registry& registry, Result<range::Request> request);

  Result<void> send(const Input& input);
  Result<void> type(std::string_view bytes);
  Result<void> resize(int cols, int rows);
  /// `members` is a snapshot of its range.
  Result<void> signal(TerminalSignal signal, os::ProcessTable members);
  /// Closes it.
  void stop(StopCause cause, const std::string& reason) override;

  [[nodiscard]] TerminalState state() const;
  /// It was closed, and nothing more can be done for it, with or without proof.
  [[nodiscard]] bool is_over() const override { return closing_ && settled(); }
  Deferred<TerminalInfo> describe();
  work::ConditionPtr outcome(const ReadOptions& options) override;
  /// Reads, after a wait that ended for that reason.
  Deferred<TerminalReply> reply(View view, const ReadOptions& options, WaitEnd why);

  /// Null if the program is not a watched shell, or is one no longer.
  [[nodiscard]] ShellWatch* watch() { return watch_ ? &*watch_ : nullptr; }
  /// Takes in all output so far, and notices a shell that has become another program.
  void catch_up();
  /// Whether the foreground work is blocked reading the terminal, with all input taken. Nothing if that
  /// cannot be seen.
  [[nodiscard]] Deferred<std::optional<bool>> waits_for_input() const;
  [[nodiscard]] bool last_key_was_escape() const { return keyboard_ && keyboard_->ends_with_escape(); }

  [[nodiscard]] std::uint64_t frame_number() const { return frame_number_; }
  [[nodiscard]] Frame frame() const;

 private:
  void on_output(Stream stream, std::string_view bytes) override;
  void on_piece(std::string_view bytes);
  void on_mark(Mark mark);
  void tidy_after_command();
  std::string on_question(const Question& question);
  void on_range_changed() override;
  void let_go_of_terminal();
  void stop_watching(std::string why);
  void free_if_closed();
  [[nodiscard]] Result<void> check_open() const;
  void follow_interrupt(int repeats_left = 2);
  void expect_echo(std::string_view text, const os::Pty::Modes& modes);
  Deferred<Judgement> judge();
  /// The screen, if it is the alternate one and has changed since it was read.
  [[nodiscard]] std::optional<std::string> unread_screen() const;
  Excerpt excerpt(View view, const ReadOptions& options);
  std::shared_ptr<Session> shared() { return std::static_pointer_cast<Session>(shared_from_this()); }

  range::Context& context_;
  std::string nonce_;
  os::Pty pty_;
  std::optional<Keyboard> keyboard_;
  os::Handle input_;  ///< Until the keyboard takes it.
  MarkScanner scanner_;
  std::unique_ptr<screen::Screen> screen_;
  Echoes echoes_;  ///< Lines that were sent, and whose echo may be in the unread output.
  std::uint64_t frame_number_ = 1;
  std::uint64_t frame_read_ = 0;
  bool launched_ = false;
  bool closing_ = false;
  /// Whether the last look, which is taken without the lock, found processes besides the shell. A job may
  /// print its last line and be gone before the next.
  std::atomic<bool> had_others_ = false;

  std::unique_ptr<ShellLink> link_;
  std::optional<ShellWatch> watch_;
  std::string why_unwatched_ = "the program is not a watched shell";
  std::string shell_image_;
  os::Timer hooks_overdue_;
  os::Timer interrupt_overdue_;
};

}  // namespace paddock::terminal
