#pragma once

#include <functional>
#include <memory>
#include <paddock/command.hpp>
#include <paddock/error.hpp>
#include <string>

#include "os/loop/loop.hpp"
#include "os/process/process.hpp"
#include "terminal/dialects/dialect.hpp"
#include "terminal/question.hpp"

namespace paddock::terminal {

/// A terminal's private folder. It takes the history of any shell in the terminal, and for a watched one it
/// has the hooks, and the FIFOs that these talk through.
class ShellLink {
 public:
  /// The first two answer with a token for the shell, or with none.
  struct Handlers {
    /// The hooks are in that process, and the user's files may be next.
    std::function<std::string(const Dialect&, os::Pid)> on_greeting;
    std::function<std::string(const Question&)> on_question;
    /// The shell cannot be watched, for that reason.
    std::function<void(std::string)> on_farewell;
  };

  /// Changes the command to use the folder. Null if there is none, and none is needed to watch a shell. It
  /// writes files, so call it without the lock.
  static Result<std::unique_ptr<ShellLink>> open(Command& command, const Handlers& handlers);
  ShellLink() = default;
  ShellLink(const ShellLink&) = delete;
  ShellLink& operator=(const ShellLink&) = delete;
  virtual ~ShellLink() = default;

  /// Of the shell that was started or has greeted last. Null if the program is not a watched shell.
  [[nodiscard]] virtual const Dialect* dialect() const = 0;
  [[nodiscard]] virtual std::string folder() const = 0;
  virtual void listen(os::Loop& loop) = 0;
  /// Until this is called, the shell waits at its greeting.
  virtual void begin_answering() = 0;
  /// Makes the folder anew, if a cleaner of temporary files has been at it.
  virtual void repair(os::Loop& loop) = 0;
  /// What to type at an empty prompt, before Enter, for the shell to get `text` intact.
  virtual Result<std::string> carry(std::string_view text) = 0;
};

}  // namespace paddock::terminal
