#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace paddock::terminal {

/// What the hooks tell before each prompt, while the shell waits for a token.
struct Question {
  /// What will show of the prompt, and of the command that follows it.
  enum class Showing {
    marks,
    no_start_mark,  ///< Only Enter tells that a command starts.
    nothing,        ///< Nor is there an echo.
  };

  std::uint64_t number = 0;
  std::optional<int> status{};  ///< Only where no hook of the user's can have changed it.
  std::string doubt{};          ///< Why the shell may act without input; empty if it cannot.
  Showing showing = Showing::marks;
  bool has_traps = false;
  bool has_editor = true;
};

}  // namespace paddock::terminal
