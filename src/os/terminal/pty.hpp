#pragma once

#include <memory>
#include <optional>
#include <paddock/error.hpp>
#include <string>
#include <vector>

#include "os/process/process.hpp"

namespace paddock::os {

/// The host's hold on a pseudo-terminal. On Windows the keeper holds the console, and little can be asked
/// here.
class Pty {
 public:
  struct Ends {
    std::vector<Handle> theirs;  ///< For the keeper.
    Handle output;
    Handle input;
  };
  /// How the terminal treats what is typed.
  struct Modes {
    /// The most bytes that it takes in one line, if it gathers lines. It throws away the rest.
    std::optional<std::size_t> longest_line{};
    bool echoes = false;
    bool edits_line = false;  ///< They are those that readline and zsh's editor set, and `read -n` does not.
  };
  /// Whether the foreground work is blocked reading the terminal.
  enum class Awaited {
    unknown,
    no,
    yes,
    beside_work,   ///< One thread is, and another is running.
    for_relaying,  ///< Only to pass it on to a terminal of the range's that nothing reads, as sudo does.
  };

  Result<Ends> open(int cols, int rows);
  void close();
  void resize(int cols, int rows) const;
  /// Undoes Ctrl-S. On macOS not even a kill ends a program that waits, as it exits, for its output to be
  /// read.
  void resume_output() const;
  /// Whether the output is the system's painting of its own screen, and not the program's bytes.
  static bool repaints();

  [[nodiscard]] Modes modes() const;
  /// Whether a read would return now.
  [[nodiscard]] bool has_unread_input() const;
  // These two see an unfinished line too. They change the modes for a moment, so nothing else may be running.
  [[nodiscard]] bool has_any_input() const;
  [[nodiscard]] std::string take_input() const;

  /// Without it, every process is in the foreground group 0, and the only signal is a typed Ctrl-C.
  static bool has_job_control();
  [[nodiscard]] Pid foreground_group() const;
  /// For `interrupt` and `suspend`, as if the key were typed, but ahead of all queued input.
  [[nodiscard]] bool signal_foreground(Signal signal) const;
  /// What tells it from other terminals.
  [[nodiscard]] std::uint64_t device() const;
  /// `members` is the whole range. It may block.
  static Awaited is_awaited_by(std::uint64_t device, const ProcessTable& foreground,
                               const ProcessTable& members);

 private:
  Handle master_;
  Handle slave_;
};

}  // namespace paddock::os
