#pragma once

// The calls that Node lacks, for `paddock-runtime/pty`. The app holds the terminal's master itself, and
// passes it to the first three as descriptor 3.

#include <optional>
#include <paddock/error.hpp>
#include <string>
#include <vector>

namespace paddock::cli::app_terminal {

/// Answers with the path of its other end.
Result<std::string> unlock(bool utf8);
Result<void> resize(int cols, int rows);
/// The program that leads its foreground group. Empty if that is not known.
std::string foreground_program();

struct Start {
  std::string folder{};
  std::optional<std::uint32_t> user{};
  std::optional<std::uint32_t> group{};
  std::vector<std::string> argv{};
};
/// Makes standard input the controlling terminal, and becomes the program. Returns only why it could not.
Error become(const Start& start);

}  // namespace paddock::cli::app_terminal
