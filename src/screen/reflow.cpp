#include "screen/reflow.hpp"

#include <algorithm>
#include <deque>
#include <iterator>
#include <utility>
#include <vector>

#include "screen/wrapper.hpp"

namespace paddock::screen {
namespace {

/// A resize may overfill the scrollback by a screenful, so that undoing it brings everything back.
constexpr std::size_t max_lines_after_resize = Screen::scrollback_lines + Size::max_rows;

struct Mark {
  Position before;
  Position after;
};

int last_row_in_use(const Grid& grid, int cursor_row) {
  int row = grid.height() - 1;
  while (row > cursor_row && grid[row].content().empty()) --row;
  return row;
}

class Reflow {
 public:
  Reflow(Scrollback& scrollback, int old_cols, Size size, std::span<Position* const> marks)
      : scrollback_(scrollback), old_cols_(old_cols), size_(size) {
    for (const Position* mark : marks) marks_.push_back({*mark, *mark});
  }

  void rewrap(const Grid& grid, int last_row) {
    Wrapper wrapper(size_.cols, [this](Row& row) {
      rows_.push_back(std::move(row));
      spill();
    });
    if (grid[0].continues && !scrollback_.empty()) {
      const int unused_cols = scrollback_.pop_into(wrapper);
      for (int count = blanks_before(grid[0], unused_cols); count > 0; --count) wrapper.add({});
    }
    for (int row = 0; row <= last_row; ++row) {
      const bool goes_on = row < last_row && grid[row + 1].continues;
      int length = static_cast<int>(grid[row].content().size());
      if (goes_on) length += blanks_before(grid[row + 1], old_cols_ - length);
      add_row(wrapper, grid[row], row, length);
      if (!goes_on) wrapper.end_line(grid[row].rest());
    }
  }

  void fill_from_scrollback() {
    while (std::ssize(rows_) < size_.rows && !scrollback_.empty()) {
      std::ptrdiff_t added = 0;
      Wrapper wrapper(size_.cols, [&](Row& row) {
        rows_.insert(rows_.begin() + added++, std::move(row));
        --top_;
        added -= spill();
      });
      scrollback_.pop_into(wrapper);
      wrapper.end_line();
    }
  }

  Grid take_grid() {
    Grid grid(size_.rows);
    for (int row = 0; row < std::ssize(rows_); ++row) grid[row] = std::move(rows_[row]);
    return grid;
  }

  [[nodiscard]] Position place_of(std::size_t mark) const {
    const Position place = marks_[mark].after;
    return {std::clamp(place.row - top_, 0, size_.rows - 1), std::min(place.col, size_.cols)};
  }

 private:
  void add_row(Wrapper& wrapper, const Row& row, int index, int length) {
    Position place;
    for (int col = 0; col < length; ++col) {
      const Cell cell = row.at(col);
      place = cell.is_covered() ? Position{place.row, place.col + 1} : wrapper.add(cell);
      for (Mark& mark : marks_) {
        if (mark.before == Position{index, col}) mark.after = place;
      }
    }
    // A mark past the text keeps its distance from it, as far as the edge allows.
    const Position end = wrapper.end();
    for (Mark& mark : marks_) {
      if (mark.before.row != index || mark.before.col < length) continue;
      mark.after = {end.row, std::max(end.col, std::min(end.col + mark.before.col - length, size_.cols - 1))};
    }
  }

  /// Returns the number of rows that went to the scrollback.
  int spill() {
    if (std::ssize(rows_) <= size_.rows) return 0;
    scrollback_.push(rows_.front(), size_.cols, max_lines_after_resize);
    rows_.pop_front();
    ++top_;
    return 1;
  }

  Scrollback& scrollback_;
  int old_cols_;
  Size size_;
  std::vector<Mark> marks_;
  std::deque<Row> rows_;
  int top_ = 0;  ///< Which of the rewrapped rows is first in `rows_`; below 0 for one from the scrollback.
};

}  // namespace

void reflow(Grid& grid, Scrollback& scrollback, int cols, Size size, std::span<Position* const> marks) {
  const int last_row = last_row_in_use(grid, marks.front()->row);
  Reflow work(scrollback, cols, size, marks);
  work.rewrap(grid, last_row);
  if (last_row == grid.height() - 1) work.fill_from_scrollback();
  grid = work.take_grid();
  for (std::size_t index = 0; index < marks.size(); ++index) *marks[index] = work.place_of(index);
}

void crop(Grid& grid, Size size, Position& cursor) {
  const int top = std::max(cursor.row - (size.rows - 1), 0);
  Grid cropped(size.rows);
  for (int row = 0; row < std::min(size.rows, grid.height() - top); ++row) {
    cropped[row] = std::move(grid[top + row]);
    cropped[row].truncate(size.cols);
  }
  grid = std::move(cropped);
  cursor = {cursor.row - top, std::min(cursor.col, size.cols - 1)};
}

}  // namespace paddock::screen
