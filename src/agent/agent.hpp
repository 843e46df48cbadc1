#pragma once

#include <array>
#include <optional>
#include <paddock/command.hpp>
#include <string_view>

namespace paddock::agent {

/// The agents' programs that `paddock setup` knows.
enum class Kind { claude, codex, gemini, opencode };

inline constexpr std::array kinds{Kind::claude, Kind::codex, Kind::gemini, Kind::opencode};

/// The command that starts it, which is also its word on our command line.
constexpr std::string_view word(Kind kind) {
  constexpr auto words = std::to_array<std::string_view>({"claude", "codex", "gemini", "opencode"});
  return words[static_cast<std::size_t>(kind)];
}

constexpr std::optional<Kind> kind_called(std::string_view name) {
  for (const Kind kind : kinds) {
    if (word(kind) == name) return kind;
  }
  return std::nullopt;
}

/// An MCP server learns of its agent's death from the end of its input, and may then save its state. It gets
/// this long for that before it is asked to stop.
inline constexpr Duration time_for_servers{1000};

}  // namespace paddock::agent
