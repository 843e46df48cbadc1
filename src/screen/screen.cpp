#include "screen/screen.hpp"

#include "screen/dispatcher.hpp"
#include "screen/display.hpp"
#include "screen/parser.hpp"
#include "screen/repaint.hpp"
#include "screen/replies.hpp"

namespace paddock::screen {

struct Screen::State {
  explicit State(Size size) : display(size) {}

  Parser parser;
  Display display;
  Replies replies;
  Dispatcher dispatcher{display, replies};
};

Screen::Screen(Size size) : state_(std::make_unique<State>(size)) {}
Screen::~Screen() = default;

void Screen::feed(std::string_view bytes) { state_->parser.feed(bytes, state_->dispatcher); }
std::string Screen::take_replies() { return state_->replies.take(); }
void Screen::resize(Size size) { state_->display.resize(size); }

Size Screen::size() const { return state_->display.size(); }
Position Screen::cursor() const { return state_->display.position(); }
bool Screen::on_alternate_screen() const { return state_->display.on_alternate(); }
bool Screen::application_cursor_keys() const {
  return state_->display.modes()[Mode::application_cursor_keys];
}
bool Screen::bracketed_paste() const { return state_->display.modes()[Mode::bracketed_paste]; }

std::string Screen::text() const {
  const Grid& grid = state_->display.page().grid;
  std::string text;
  for (int row = 0; row < grid.height(); ++row) grid[row].append_text_to(text);
  return text;
}

std::string Screen::scrollback_text() const { return state_->display.scrollback().text(size().cols); }

std::string Screen::repaint() const {
  return screen::repaint(state_->display).append(state_->parser.unfinished());
}

}  // namespace paddock::screen
