#pragma once

#include <functional>
#include <memory>
#include <paddock/command.hpp>
#include <paddock/error.hpp>
#include <string>

#include "os/loop/loop.hpp"

namespace paddock::terminal {

/// What the hooks ask, while the shell waits.
struct Question {
  enum class Kind {
    greeting,         ///< The hooks are in, and the user's files are next.
    farewell,         ///< The shell cannot be watched, and `doubt` says why.
    prompt,           ///< A prompt is next, and will end with a mark.
    unmarked_prompt,  ///< A prompt is next, and no mark will show it.
  };
  Kind kind = Kind::prompt;
  std::string doubt{};  ///< Why the shell may act without input; empty if it cannot.
  bool has_traps = false;
  bool muted = false;  ///< Nothing will show an echo, or the start of a command.
};

/// The files that put Paddock's hooks into one shell, and the FIFOs that these talk through.
class ShellLink {
 public:
  /// Returns the token for the shell to repeat.
  using Answer = std::function<std::string(const Question&)>;

  /// If the command starts a shell that can be watched, changes it to load the hooks. Otherwise returns null.
  /// It writes files, so call it without the lock.
  static Result<std::unique_ptr<ShellLink>> open(Command& command, const std::string& nonce,
                                                 const Answer& answer);
  ShellLink() = default;
  ShellLink(const ShellLink&) = delete;
  ShellLink& operator=(const ShellLink&) = delete;
  virtual ~ShellLink() = default;

  virtual void listen(os::Loop& loop) = 0;
  /// Until this is called, the shell waits at its first question.
  virtual void begin_answering() = 0;
  [[nodiscard]] virtual std::string folder() const = 0;
  /// What to type at an empty prompt, before Enter, for the shell to get `text` intact.
  virtual Result<std::string> carry(std::string_view text) = 0;
};

}  // namespace paddock::terminal
