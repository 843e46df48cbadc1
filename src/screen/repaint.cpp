#include "screen/repaint.hpp"

#include <string_view>
#include <utility>

namespace paddock::screen {
namespace {

using std::to_string;

class Painter {
 public:
  explicit Painter(const Display& display) : display_(display), size_(display.size()) {}

  std::string paint() && {
    out_ = "\x18";  // Cancels any sequence that the terminal is in the middle of.
    private_mode(1049, false);
    private_mode(static_cast<int>(Mode::cursor_visible), false);
    private_mode(static_cast<int>(Mode::autowrap), true);
    control("4l");
    control("r");
    if (!display_.on_alternate() && display_.saved_on_alternate() != Cursor{}) {
      private_mode(1049, true);
      paint_page({Grid(size_.rows), display_.saved_on_alternate()});
      private_mode(1049, false);
    }
    paint_page(display_.main_page());
    if (display_.on_alternate()) {
      private_mode(1049, true);
      paint_page(display_.page());
    }
    set_tab_stops();
    const Region region = display_.region();
    control(to_string(region.top + 1) + ';' + to_string(region.bottom + 1) + 'r');
    set_cursor(display_.cursor(), display_.page().grid, region.top);
    set_modes();
    return std::move(out_);
  }

 private:
  void control(std::string_view body) { out_.append("\x1b[").append(body); }
  void private_mode(int number, bool on) { control('?' + to_string(number) + (on ? 'h' : 'l')); }
  void move_to(Position to) { control(to_string(to.row + 1) + ';' + to_string(to.col + 1) + 'H'); }

  void set_style(Style style) {
    if (std::exchange(style_, style) != style) out_ += style.sequence();
  }

  void set_pen(const Pen& pen) {
    style_ = pen.style;
    out_ += style_.sequence();
    out_ += pen.line_drawing[0] ? "\x1b(0" : "\x1b(B";
    out_ += pen.line_drawing[1] ? "\x1b)0" : "\x1b)B";
    out_ += pen.shifted_out ? '\x0e' : '\x0f';
  }

  /// Ends with the page's saved cursor in force, and saved.
  void paint_page(const Page& page) {
    private_mode(6, false);
    set_pen({});
    for (int row = 0; row < size_.rows; ++row) {
      move_to({row, 0});
      paint_row(page.grid[row]);
    }
    set_cursor(page.saved, page.grid, 0);
    out_ += "\0337";
  }

  void paint_row(const Row& row) {
    // Spaces at the end are left to the erasing, in the last column's background.
    const Style rest = row.at(size_.cols - 1).style.erased();
    const auto is_rest = [&](int col) { return row.at(col).text() == " " && row.at(col).style == rest; };
    int length = size_.cols;
    while (length > 0 && is_rest(length - 1)) --length;
    set_style(rest);
    control("K");
    for (int col = 0; col < length; ++col) paint_cell(row.at(col));
  }

  void paint_cell(const Cell& cell) {
    set_style(cell.style);
    out_ += cell.text();
  }

  // Column by column: clearing all would also clear those that a wider window will need.
  void set_tab_stops() {
    out_ += '\r';
    for (int col = 1; col < size_.cols; ++col)
      out_ += display_.is_tab_stop(col) ? "\x1b[C\x1bH" : "\x1b[C\x1b[g";
  }

  void set_cursor(const Cursor& cursor, const Grid& grid, int region_top) {
    private_mode(6, cursor.origin_mode);
    const int address = cursor.position.row - (cursor.origin_mode ? region_top : 0);
    if (cursor.position.col < size_.cols) {
      move_to({address, cursor.position.col});
    } else {
      // Only writing in the last column leaves a wrap waiting.
      const Row& row = grid[cursor.position.row];
      const int col = size_.cols - (row.at(size_.cols - 1).is_covered() ? 2 : 1);
      move_to({address, col});
      set_pen({});
      paint_cell(row.at(col));
    }
    set_pen(cursor.pen);
  }

  void set_modes() {
    const Modes& modes = display_.modes();
    // Those that are off come first, since turning one mouse mode off turns off all.
    for (const bool on : {false, true}) {
      for (const Mode mode : Modes::all) {
        if (modes[mode] == on) private_mode(static_cast<int>(mode), on);
      }
    }
    out_ += modes[Mode::application_keypad] ? "\x1b=" : "\x1b>";  // More widely known than its mode.
    control(modes.insert ? "4h" : "4l");
    control(modes.newline ? "20h" : "20l");
    control(to_string(modes.cursor_shape) + " q");
  }

  const Display& display_;
  Size size_;
  std::string out_;
  Style style_;
};

}  // namespace

std::string repaint(const Display& display) { return Painter(display).paint(); }

}  // namespace paddock::screen
