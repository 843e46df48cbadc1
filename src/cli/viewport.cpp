#include "cli/viewport.hpp"

#include <algorithm>

#include "os/host/console.hpp"
#include "screen/screen.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::cli {
namespace {

constexpr std::string_view enter_alternate = "\x1b[?1049h";
constexpr std::string_view leave_alternate = "\x1b[?1049l";

screen::Size usable(os::TerminalSize size) {
  if (size.cols == 0 || size.rows == 0) return {};
  return {std::clamp(size.cols, 2, screen::Size::max_cols), std::clamp(size.rows, 2, screen::Size::max_rows)};
}

/// The person's own screen lies on the main page, so both of the frame's pages are painted on the other.
std::string on_one_page(const screen::Screen& screen) {
  return text::replace_all(text::replace_all(screen.repaint(), enter_alternate, ""), leave_alternate, "");
}

}  // namespace

Viewport::Viewport(std::unique_ptr<os::RawTerminal> terminal, std::string status)
    : terminal_(std::move(terminal)), status_(std::move(status)) {
  os::console::write(enter_alternate);
}

Viewport::~Viewport() {
  // A blank screen's painting sets every mode back.
  os::console::write(on_one_page(screen::Screen(usable(os::output_size()))).append(leave_alternate));
}

void Viewport::show(Frame frame) {
  frame_ = std::move(frame);
  draw();
}

void Viewport::warn(const std::string& warning) {
  if (std::exchange(warning_, warning) != warning) draw();
}

void Viewport::draw() const {
  const screen::Size size = usable(os::output_size());
  screen::Screen fitted({frame_.cols, frame_.rows});
  fitted.feed(frame_.repaint);
  fitted.feed("\x18");  // Drops a sequence that the program has not finished.
  fitted.resize({size.cols, size.rows - 1});

  const std::string status = " " + text::one_line(status_ + (warning_.empty() ? "" : ". " + warning_)) + " ";
  const std::string status_line = "\x1b[?25l\x1b[?6l\x1b[?7l\x1b(B\x0f\x1b[" + std::to_string(size.rows) +
                                  "H\x1b[m\x1b[K\x1b[7m" + status + "\x1b[m";
  // Terminals that know this mode show it all at once.
  os::console::write("\x1b[?2026h" + status_line + on_one_page(fitted) + "\x1b[?2026l");
}

}  // namespace paddock::cli
