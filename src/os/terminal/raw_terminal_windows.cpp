#include "base/failure.hpp"
#include "os/system/windows.hpp"
#include "os/terminal/raw_terminal.hpp"

namespace paddock::os {
namespace {

HANDLE keyboard() { return ::GetStdHandle(STD_INPUT_HANDLE); }
HANDLE display() { return ::GetStdHandle(STD_OUTPUT_HANDLE); }

class RawConsole final : public RawTerminal {
 public:
  RawConsole(DWORD input_mode, DWORD output_mode) : input_mode_(input_mode), output_mode_(output_mode) {
    ::SetConsoleMode(keyboard(), ENABLE_VIRTUAL_TERMINAL_INPUT);
    ::SetConsoleMode(display(), output_mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING |
                                    DISABLE_NEWLINE_AUTO_RETURN);
    ::SetConsoleCP(CP_UTF8);
  }

  ~RawConsole() override {
    // What was typed and not read may be a password, so it is not left for the shell.
    ::FlushConsoleInputBuffer(keyboard());
    ::SetConsoleCP(code_page_);
    ::SetConsoleMode(display(), output_mode_);
    ::SetConsoleMode(keyboard(), input_mode_);
  }

 private:
  DWORD input_mode_;
  DWORD output_mode_;
  UINT code_page_ = ::GetConsoleCP();
};

}  // namespace

// Windows Terminal has this mode on. In the older console it is off, and we leave it so.
bool output_is_terminal() {
  DWORD mode = 0;
  return ::GetConsoleMode(display(), &mode) && (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

TerminalSize output_size() {
  CONSOLE_SCREEN_BUFFER_INFO facts{};
  if (!::GetConsoleScreenBufferInfo(display(), &facts)) return {};
  return {facts.srWindow.Right - facts.srWindow.Left + 1, facts.srWindow.Bottom - facts.srWindow.Top + 1};
}

Result<std::unique_ptr<RawTerminal>> RawTerminal::enter() {
  DWORD input_mode = 0;
  DWORD output_mode = 0;
  if (!::GetConsoleMode(keyboard(), &input_mode) || !::GetConsoleMode(display(), &output_mode)) {
    return fail(ErrorCode::refused, "standard input and output must be a terminal");
  }
  return std::make_unique<RawConsole>(input_mode, output_mode);
}

}  // namespace paddock::os
