#pragma once

#include <mutex>
#include <paddock/terminal.hpp>

#include "screen/screen.hpp"
#include "terminal/views.hpp"
#include "terminal/watched_shell.hpp"
#include "work/outflow.hpp"
#include "work/registry.hpp"

namespace paddock::terminal {

Result<void> check_size(int cols, int rows);

/// What a look at the foreground work has shown.
struct InputSample {
  os::Pty::Awaited awaited = os::Pty::Awaited::unknown;
  bool relayed = false;  ///< As `TerminalReply::relayed`.
  bool input_taken = false;
  bool runs_a_job = false;  ///< The program has handed the terminal to another, as a debugger does.

  [[nodiscard]] std::optional<bool> waits_for_input() const;
};

/// One terminal: a range on a pty, its screen, its new output, and the watch on its shell.
class Session final : public work::RangeWork {
 public:
  Session(range::Context& its_context, std::string its_owner, const Command& command,
          const TerminalOptions& options);
  /// Makes the pty and the shell's files. Call it without the lock.
  Result<range::Request> prepare(Command command, const TerminalOptions& options,
                                 const range::Defaults& defaults);
  /// The launch goes on afterwards.
  Result<void> start(work::Registry& registry, Result<range::Request> request);

  /// The send counts as waiting for as long as its caller holds the result.
  Result<std::shared_ptr<void>> send(const Input& input);
  /// A person's keystrokes.
  Result<void> type(std::string_view bytes);
  Result<void> resize(int cols, int rows);
  /// `members` is a snapshot of its range.
  Result<void> signal(TerminalSignal signal, os::ProcessTable members);

  [[nodiscard]] TerminalState state() const;
  /// It was closed, and nothing more can be done for it, with or without proof.
  [[nodiscard]] bool is_over() const override { return closing_ && settled(); }
  [[nodiscard]] bool has_unread_output() const override { return answered_; }
  [[nodiscard]] os::Pid resting_shell() const override {
    return shell_ && watch()->finished() ? range().leader().pid : 0;
  }
  Draft<TerminalInfo> describe();
  work::ConditionPtr outcome(const ReadOptions& options) override;
  /// Reads, after a wait that ended for that reason.
  Draft<TerminalReply> reply(View view, const ReadOptions& options, WaitEnd why);

  /// Null if the program is not a watched shell, or is one no longer.
  [[nodiscard]] const ShellWatch* watch() const { return shell_ ? &shell_->watch() : nullptr; }
  /// Takes in all output so far, and notices a shell that has become another program.
  void catch_up();
  /// Call the result without the lock.
  [[nodiscard]] std::function<InputSample()> sample_input() const;

  [[nodiscard]] std::uint64_t frame_number() const { return frame_number_; }
  [[nodiscard]] Frame frame() const;
  /// Null unless it was asked for.
  [[nodiscard]] work::Outflow* raw_output() { return raw_ ? &*raw_ : nullptr; }

 private:
  /// Closes it.
  void request_stop(const wire::Stopping& stop) override;
  friend class InputEstimate;

  // session.cpp
  void on_output(Stream stream, std::string_view bytes) override;
  void on_piece(std::string_view bytes);
  void note_answer(std::string_view bytes);
  void on_range_changed() override;
  void let_go_of_terminal();
  void free_if_closed();
  /// The result gives the verdict on a snapshot of the range that is taken afterwards.
  std::function<Judgement(os::ProcessTable)> judge();
  /// The screen, if it is the alternate one and has changed since it was read.
  [[nodiscard]] std::optional<std::string> unread_screen() const;
  Draft<Excerpt> excerpt(View view, const ReadOptions& options);

  // session_shell.cpp
  ShellLink::Handlers link_handlers();
  void begin_watching(const Dialect& dialect);
  void await_hooks(const Dialect& dialect);
  void stop_watching(std::string why);
  std::string on_greeting(const Dialect& dialect, os::Pid pid);
  void notice_replacement();
  void hook_replacement();
  void tidy_after_command();
  void keep_last_screen();
  [[nodiscard]] bool shell_is_in_editor() const;

  // session_input.cpp
  [[nodiscard]] Result<void> check_open() const;
  [[nodiscard]] Result<void> check_submission(std::string_view text) const;
  [[nodiscard]] bool shell_awaits_one_key() const;
  [[nodiscard]] Result<std::string> text_to_send(const Input& input);
  Result<void> strike(std::vector<Keyboard::Stroke> strokes);
  void expect_echo(std::string_view text, const os::Pty::Modes& modes);

  std::shared_ptr<Session> shared() { return std::static_pointer_cast<Session>(shared_from_this()); }

  os::Pty pty_;
  std::optional<Keyboard> keyboard_;
  os::Handle input_;  ///< Until the keyboard takes it.
  MarkScanner scanner_;
  std::unique_ptr<screen::Screen> screen_;
  Transcript transcript_;
  std::optional<work::Outflow> raw_;
  bool answers_queries_;
  std::uint64_t frame_number_ = 1;
  std::uint64_t frame_read_ = 0;
  bool has_replied_ = false;
  std::uint64_t frame_of_known_question_ = 0;  ///< The owner knows that the program waits for input there.
  bool launched_ = false;
  bool closing_ = false;
  bool kept_last_screen_ = false;

  Echoes echoes_;  ///< Lines that were sent, and whose echo may be in the unread output.
  std::size_t echo_lines_due_ = 0;
  bool answered_ = false;  ///< More than an echo has come since the last send and the last read.
  std::weak_ptr<void> waiting_send_;
  bool sent_to_prompt_ = false;
  /// When a person last typed, if they have left a line unfinished.
  std::optional<os::Clock::time_point> person_typed_at_;

  std::unique_ptr<ShellLink> link_;
  std::shared_ptr<WatchedShell> shell_;
  std::string why_unwatched_ = "the program is not a watched shell";
  std::string shell_image_;
  /// What has become of the shell that was started.
  enum class Replacement { none, by_start_up_file, untouched, being_hooked, typed_into };
  Replacement replacement_ = Replacement::none;
  os::Timer hooks_overdue_;

  /// The activity in the last reply. Replies are completed without the lock.
  struct Told {
    std::mutex mutex;
    std::optional<Judgement> judgement;
  };
  std::shared_ptr<Told> told_ = std::make_shared<Told>();
};

}  // namespace paddock::terminal
