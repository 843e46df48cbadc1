#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "os/system/error.hpp"
#include "os/terminal/raw_terminal.hpp"

namespace paddock::os {
namespace {

class RawTty final : public RawTerminal {
 public:
  explicit RawTty(const termios& found) : found_(found) {
    termios raw = found;
    ::cfmakeraw(&raw);
    ::tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
  }
  /// What was typed and not read may be a password, so it is not left for the shell.
  ~RawTty() override { ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &found_); }

 private:
  termios found_;
};

}  // namespace

bool output_is_terminal() { return ::isatty(STDOUT_FILENO) == 1; }

TerminalSize output_size() {
  winsize size{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  return {size.ws_col, size.ws_row};
}

Result<std::unique_ptr<RawTerminal>> RawTerminal::enter() {
  termios found{};
  if (!output_is_terminal() || ::tcgetattr(STDIN_FILENO, &found) != 0) {
    return fail(ErrorCode::refused, "standard input and output must be a terminal");
  }
  return std::make_unique<RawTty>(found);
}

}  // namespace paddock::os
