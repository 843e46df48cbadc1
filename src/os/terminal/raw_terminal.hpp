#pragma once

// The person's own terminal, on our standard input and output. Only the `paddock` program uses it.

#include <memory>
#include <paddock/error.hpp>

namespace paddock::os {

/// Whether standard output is a terminal that takes escape sequences.
bool output_is_terminal();

struct TerminalSize {
  int cols = 0;
  int rows = 0;
};
/// Of standard output. Zeros if it is not known.
TerminalSize output_size();

/// While this lives, each key can be read at once, as an xterm would send it. None is echoed or sends a
/// signal.
class RawTerminal {
 public:
  /// Fails unless both streams are a terminal.
  static Result<std::unique_ptr<RawTerminal>> enter();
  RawTerminal() = default;
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  virtual ~RawTerminal() = default;
};

}  // namespace paddock::os
