#pragma once

#include <atomic>

#include "range/live_range.hpp"
#include "terminal/keyboard.hpp"
#include "terminal/output_sorter.hpp"
#include "terminal/shell_link.hpp"
#include "terminal/shell_watch.hpp"

namespace paddock::terminal {

/// Connects one shell's watch and sorter to its terminal: it brings them the marks and questions, looks at
/// the shell where those are missing, and sees an interrupt through. A shell that replaces itself gets a new
/// one.
class WatchedShell : public std::enable_shared_from_this<WatchedShell> {
 public:
  /// All of it outlives this.
  struct Surroundings {
    range::Context& context;
    range::LiveRange& range;
    const os::Pty& pty;
    Keyboard& keyboard;
    Transcript& transcript;
    /// Takes in all output so far, which may end the watch.
    std::function<void()> catch_up;
    std::function<void()> on_command_end;
    std::function<void()> on_change;
  };

  WatchedShell(Surroundings terminal, const Dialect& dialect);

  [[nodiscard]] const ShellWatch& watch() const { return watch_; }

  void on_output(std::string_view bytes, screen::Position cursor, screen::Size size);
  void on_mark(const Mark& mark);
  /// All the output and marks of one read from the terminal have been given.
  void on_batch_end();
  /// Call it once the marks that came before have been given. Answers with the token.
  std::string on_question(const Question& question);
  void on_input(std::string_view bytes);
  void on_signal(TerminalSignal signal);
  void release_held() { sorter_.release_held(); }
  /// Its timers stop, and it touches its surroundings no more.
  void retire();

  /// For a look at the range that begins now: call the result, from any thread, if that finds only the shell.
  [[nodiscard]] std::function<void()> when_found_alone();
  [[nodiscard]] bool may_have_others() const { return alone_after_ != commands_; }
  /// Takes in all output so far.
  void catch_up();

 private:
  void act(ShellWatch::Action action, OutputSorter::Echo echo = OutputSorter::Echo::has_come);
  void plan_look();
  void look();
  void on_look(os::Pty::Awaited awaited);
  void follow_interrupt(int repeats_left = 2);
  [[nodiscard]] bool has_foreground() const {
    return terminal_.pty.foreground_group() == terminal_.range.leader().pid;
  }

  Surroundings terminal_;
  ShellWatch watch_;
  OutputSorter sorter_;
  OutputSorter::Echo echo_of_unmarked_start_ = OutputSorter::Echo::is_next;
  std::uint64_t last_abandoned_question_ = 0;
  std::uint64_t commands_ = 1;
  /// How many commands had started when the shell was last found alone at its prompt.
  std::shared_ptr<std::atomic<std::uint64_t>> found_alone_after_ =
      std::make_shared<std::atomic<std::uint64_t>>(0);
  std::uint64_t alone_after_ = 0;
  std::uint64_t events_ = 0;  ///< A look counts only if no input or output has come while it was taken.
  std::optional<os::Clock::time_point> looking_since_;
  bool prompt_is_read_ = false;  ///< The last look found the shell reading, or could not tell.
  bool retired_ = false;
  os::Timer next_look_;
  os::Timer interrupt_overdue_;
};

}  // namespace paddock::terminal
