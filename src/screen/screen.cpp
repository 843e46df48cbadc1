#include "screen/screen.hpp"

#include "screen/dispatcher.hpp"
#include "screen/display.hpp"
#include "screen/highlights.hpp"
#include "screen/parser.hpp"
#include "screen/repaint.hpp"
#include "screen/replies.hpp"

namespace paddock::screen {

// A pty hands over a flood in small pieces, and text is far cheaper to draw in large ones, most of which
// scroll straight past. So text waits in a backlog until there is enough of it or someone looks. Only a
// sequence can ask a question or change a mode, and those never wait.
struct Screen::State {
  static constexpr std::size_t max_backlog = std::size_t{32} << 10;

  explicit State(Size size) : display(size) {}

  void feed(std::string_view bytes) {
    const bool can_wait = !parser.in_sequence() && bytes.find('\x1b') == std::string_view::npos;
    if (!can_wait || backlog.size() + bytes.size() > max_backlog) draw_backlog();
    if (can_wait && bytes.size() <= max_backlog) {
      backlog += bytes;
    } else {
      parser.feed(bytes, dispatcher);
    }
  }

  void draw_backlog() {
    parser.feed(backlog, dispatcher);
    backlog.clear();
  }

  Display& up_to_date() {
    draw_backlog();
    backlog.shrink_to_fit();
    return display;
  }

  std::string backlog;
  Parser parser;
  Display display;
  Replies replies;
  Dispatcher dispatcher{display, replies};
};

Screen::Screen(Size size) : state_(std::make_unique<State>(size)) {}
Screen::~Screen() = default;

void Screen::feed(std::string_view bytes) { state_->feed(bytes); }
std::string Screen::take_replies() { return state_->replies.take(); }
void Screen::resize(Size size) { state_->up_to_date().resize(size); }

Size Screen::size() const { return state_->display.size(); }
Position Screen::cursor() const { return state_->up_to_date().position(); }
bool Screen::on_alternate_screen() const { return state_->display.on_alternate(); }
bool Screen::application_cursor_keys() const {
  return state_->display.modes()[Mode::application_cursor_keys];
}
bool Screen::bracketed_paste() const { return state_->display.modes()[Mode::bracketed_paste]; }

std::string Screen::text() const {
  const Grid& grid = state_->up_to_date().page().grid;
  std::string text;
  for (int row = 0; row < grid.height(); ++row) grid[row].append_text_to(text);
  return text;
}

std::string Screen::scrollback_text() const { return state_->up_to_date().scrollback().text(size().cols); }

std::vector<HighlightedRow> Screen::highlighted() const {
  return find_highlights(state_->up_to_date().page().grid, size().cols);
}

std::string Screen::repaint() const {
  std::string sequences = screen::repaint(state_->up_to_date());
  return sequences.append(state_->parser.unfinished());
}

}  // namespace paddock::screen
