#include "screen/display.hpp"

#include <algorithm>
#include <cstdlib>

#include "screen/lines.hpp"
#include "screen/reflow.hpp"

namespace paddock::screen {
namespace {

constexpr int tab_width = 8;

Size within_limits(Size size) {
  return {std::clamp(size.cols, 2, Size::max_cols), std::clamp(size.rows, 1, Size::max_rows)};
}

/// 0 if there are no more lines than `count`.
std::size_t start_of_last_lines(std::string_view lines, std::size_t count) {
  const std::size_t total = count_line_feeds(lines);
  return total > count ? find_line_feed(lines, total - count - 1) + 1 : 0;
}

}  // namespace

Display::Display(Size size) : size_(within_limits(size)) {
  main_.grid = Grid(size_.rows);
  reset();
}

Position Display::position() const {
  return {cursor_.position.row, std::min(cursor_.position.col, size_.cols - 1)};
}

Position Display::address() const {
  return {position().row - (cursor_.origin_mode ? region_.top : 0), position().col};
}

void Display::write_ascii(std::string_view run) {
  int& col = cursor_.position.col;
  while (!run.empty()) {
    if (col == size_.cols) {
      if (modes_[Mode::autowrap]) {
        wrap();
      } else {
        --col;
        run = run.substr(run.size() - 1);  // Each of the others would be overwritten.
      }
    }
    const std::string_view part = run.substr(0, size_.cols - col);
    const int count = static_cast<int>(part.size());
    if (modes_.insert) row().insert(col, count, size_.cols, blank());
    row().write_ascii(col, part, cursor_.pen.style);
    col += count;
    run.remove_prefix(part.size());
  }
}

// Lines that would scroll off before this call returns go straight to the scrollback, and never become cells.
void Display::write_lines(std::string_view lines) {
  const auto write_line = [this](std::string_view line) {
    write_ascii(line);
    next_line();
  };
  const int staying = size_.rows - 1;
  std::string_view passing = lines.substr(0, start_of_last_lines(lines, staying));
  lines.remove_prefix(passing.size());
  const bool fits = passing.size() <= Scrollback::max_line_bytes / 2;
  while (!passing.empty() && !(fits && scrolls_plain_lines())) write_line(take_line(passing));
  if (!passing.empty()) {
    if (staying > 0) scroll_up(staying);
    scrollback_.push_lines(passing, Screen::scrollback_lines);
    cursor_.position.row = 0;
    row().clear({});
  }
  while (!lines.empty()) write_line(take_line(lines));
}

bool Display::scrolls_plain_lines() const {
  const Row& last = main_.grid[size_.rows - 1];
  return !on_alternate_ && cursor_.position == Position{size_.rows - 1, 0} && last.cells().empty() &&
         !last.continues && region_.height() == size_.rows && cursor_.pen.style == Style{} &&
         modes_[Mode::autowrap];
}

void Display::write(std::string_view utf8, int width, int count) {
  int& col = cursor_.position.col;
  if (width == 0) {
    if (col > 0) row().combine(col - 1, utf8);
    return;
  }
  const Cell cell = Cell::of(utf8, width, cursor_.pen.style);
  while (count > 0) {
    if (col + width > size_.cols) {
      if (modes_[Mode::autowrap]) {
        if (col < size_.cols) row().erase_from(col, blank());
        wrap();
      } else {
        col = size_.cols - 1;
        if (width > 1) return;
      }
    }
    const int end = std::min(col + count * width, size_.cols);
    if (modes_.insert) row().insert(col, (end - col) / width * width, size_.cols, blank());
    for (; col + width <= end; col += width, --count) row().write(col, cell);
  }
}

void Display::wrap() {
  // Below the scroll region, the last row wraps onto itself.
  const bool stays = cursor_.position.row == size_.rows - 1 && cursor_.position.row != region_.bottom;
  next_line();
  if (!stays) row().continues = true;
}

void Display::place(Position position) {
  const Region bounds = cursor_.origin_mode ? region_ : whole_screen();
  cursor_.position.row = std::clamp(position.row, bounds.top, bounds.bottom);
  move_to_column(position.col);
}

void Display::move_to(Position address) {
  place({address.row + (cursor_.origin_mode ? region_.top : 0), address.col});
}

void Display::move_to_column(int col) { cursor_.position.col = std::clamp(col, 0, size_.cols - 1); }

void Display::backspace() {
  const auto [from, col] = cursor_.position;
  if (!modes_[Mode::reverse_wrap] || !modes_[Mode::autowrap]) {
    move_to_column(position().col - 1);
  } else if (col > 0) {
    move_to_column(col - 1);  // Cancelling a waiting wrap counts as the step.
  } else {
    const Region bounds = region_.contains(from) ? region_ : whole_screen();
    place({from == bounds.top ? bounds.bottom : from - 1, size_.cols - 1});
  }
}

void Display::move_rows(int count) {
  const auto [from, col] = cursor_.position;
  const int top = from >= region_.top ? region_.top : 0;
  const int bottom = from <= region_.bottom ? region_.bottom : size_.rows - 1;
  place({std::clamp(from + count, top, bottom), col});
}

void Display::move_tabs(int count) {
  if (count > 0 && cursor_.position.col == size_.cols) return;
  const int step = count > 0 ? 1 : -1;
  const int edge = count > 0 ? size_.cols - 1 : 0;
  int col = position().col;
  for (int left = std::abs(count); left > 0 && col != edge;) {
    col += step;
    if (tab_stops_[col]) --left;
  }
  cursor_.position.col = col;
}

void Display::index() {
  cursor_.position = position();
  if (cursor_.position.row == region_.bottom) {
    scroll_up(1);
  } else if (cursor_.position.row < size_.rows - 1) {
    ++cursor_.position.row;
  }
}

void Display::next_line() {
  cursor_.position.col = 0;
  index();
}

void Display::reverse_index() {
  if (cursor_.position.row == region_.top) scroll_down(1);
  move_rows(-1);
}

void Display::save_cursor() { active_page().saved = cursor_; }

void Display::restore_cursor() {
  cursor_ = page().saved;
  place(cursor_.position);
  cursor_.position.col = page().saved.position.col;  // A wrap that was waiting still is.
}

// While a wrap waits, the cursor is past the last cell, so erasing to the end spares a full row.
void Display::erase_in_row(Extent extent) {
  const int col = cursor_.position.col;
  if (extent == Extent::all || (extent == Extent::to_end && col == 0)) {
    row().clear(blank());
  } else if (extent == Extent::to_end) {
    row().erase_from(col, blank());
  } else {
    row().erase(0, position().col + 1, blank());
  }
  // A row whose end is erased no longer wraps, or a resize would join what is drawn here to the row below.
  if (extent == Extent::all || (extent == Extent::to_end && col < size_.cols)) {
    grid().begin_line_at(cursor_.position.row + 1);
  }
}

void Display::erase_in_screen(Extent extent) {
  erase_in_row(extent);
  if (extent != Extent::to_end) {
    grid().clear({0, cursor_.position.row - 1}, blank());
    row().continues = false;
  }
  if (extent != Extent::from_start) grid().clear({cursor_.position.row + 1, size_.rows - 1}, blank());
}

int Display::cells_from_cursor(int count) {
  cursor_.position = position();
  return std::min(count, size_.cols - cursor_.position.col);
}

void Display::erase_cells(int count) {
  count = cells_from_cursor(count);
  row().erase(cursor_.position.col, count, blank());
}

void Display::insert_cells(int count) {
  count = cells_from_cursor(count);
  row().insert(cursor_.position.col, count, size_.cols, blank());
}

void Display::delete_cells(int count) {
  count = cells_from_cursor(count);
  row().remove(cursor_.position.col, count, size_.cols, blank());
}

void Display::insert_rows(int count) {
  cursor_.position = position();
  if (!region_.contains(cursor_.position.row)) return;
  const Region below{cursor_.position.row, region_.bottom};
  grid().scroll_down(below, std::min(count, below.height()), blank());
  cursor_.position.col = 0;
}

void Display::delete_rows(int count) {
  cursor_.position = position();
  if (!region_.contains(cursor_.position.row)) return;
  const Region below{cursor_.position.row, region_.bottom};
  grid().scroll_up(below, std::min(count, below.height()), blank());
  row().continues = false;
  cursor_.position.col = 0;
}

void Display::scroll_up(int count) {
  count = std::min(count, region_.height());
  if (!on_alternate_ && region_.top == 0) {
    for (int leaving = 0; leaving < count; ++leaving) {
      scrollback_.push(main_.grid[leaving], size_.cols, Screen::scrollback_lines);
    }
  }
  grid().scroll_up(region_, count, blank());
}

void Display::scroll_down(int count) {
  grid().scroll_down(region_, std::min(count, region_.height()), blank());
}

void Display::shift_columns(int col, int count) {
  if (!region_.contains(cursor_.position.row)) return;
  const int cells = std::min(std::abs(count), size_.cols - col);
  for (int at = region_.top; at <= region_.bottom; ++at) {
    if (count > 0) {
      grid()[at].insert(col, cells, size_.cols, blank());
    } else {
      grid()[at].remove(col, cells, size_.cols, blank());
    }
    grid().begin_line_at(at + 1);
  }
}

void Display::start_afresh() {
  region_ = whole_screen();
  move_to({});
  erase_in_screen(Extent::all);
}

void Display::fill_with_alignment_pattern() {
  region_ = whole_screen();
  grid().clear(region_, {});
  const std::string pattern(size_.cols, 'E');
  for (int at = 0; at < size_.rows; ++at) grid()[at].write_ascii(0, pattern, {});
}

void Display::set_region(Region region) {
  region = {std::max(region.top, 0), std::min(region.bottom, size_.rows - 1)};
  if (region.top >= region.bottom) return;
  region_ = region;
  move_to({});
}

void Display::set_origin_mode(bool on) {
  cursor_.origin_mode = on;
  move_to({});
}

void Display::use_alternate(bool on) {
  if (on == on_alternate_) return;
  on_alternate_ = on;
  alternate_.grid = Grid(on ? size_.rows : 0);
  if (on) erase_in_screen(Extent::all);
}

void Display::soft_reset() {
  cursor_ = {cursor_.position, {}, false};
  active_page().saved = {};
  region_ = whole_screen();
  modes_.insert = false;
  modes_.set(Mode::application_cursor_keys, false);
  modes_.set(Mode::application_keypad, false);
  modes_.set(Mode::autowrap, true);
  modes_.set(Mode::reverse_wrap, false);
  modes_.set(Mode::cursor_visible, true);
}

void Display::reset() {
  use_alternate(false);
  soft_reset();
  cursor_ = alternate_.saved = {};
  modes_ = {};
  erase_in_screen(Extent::all);
  tab_stops_.reset();
  for (int col = tab_width; col < Size::max_cols; col += tab_width) tab_stops_[col] = true;
}

void Display::resize(Size size) {
  size = within_limits(size);
  if (size == size_) return;
  if (on_alternate_) {
    // The cursor will return to where it was saved.
    reflow(main_.grid, scrollback_, size_.cols, size, std::array{&main_.saved.position});
    crop(alternate_.grid, size, cursor_.position);
  } else if (main_.saved.position == Position{}) {
    // A cursor that was never saved is restored to the corner, whichever text comes to stand there.
    reflow(main_.grid, scrollback_, size_.cols, size, std::array{&cursor_.position});
  } else {
    reflow(main_.grid, scrollback_, size_.cols, size, std::array{&cursor_.position, &main_.saved.position});
  }
  Position& saved = alternate_.saved.position;
  saved = {std::min(saved.row, size.rows - 1), std::min(saved.col, size.cols - 1)};
  size_ = size;
  region_ = whole_screen();
}

}  // namespace paddock::screen
