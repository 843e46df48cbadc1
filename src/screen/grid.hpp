#pragma once

#include <cstddef>
#include <vector>

#include "screen/row.hpp"

namespace paddock::screen {

/// The rows from `top` to `bottom`, both included.
struct Region {
  int top = 0;
  int bottom = 0;

  [[nodiscard]] int height() const { return bottom - top + 1; }
  [[nodiscard]] bool contains(int row) const { return row >= top && row <= bottom; }
};

/// The rows of a screen, in a ring, so that scrolling all of them moves none.
class Grid {
 public:
  explicit Grid(int height = 0) : rows_(height), height_(height) {}

  [[nodiscard]] int height() const { return height_; }
  Row& operator[](int row) { return rows_[slot(row)]; }
  const Row& operator[](int row) const { return rows_[slot(row)]; }

  void clear(Region region, Style style);
  /// `count` is from 1 to the region's height. The rows that come in are blank, in `style`.
  void scroll_up(Region region, int count, Style style);
  void scroll_down(Region region, int count, Style style);
  /// For a row that no longer continues the one above it. It may be the one past the last.
  void begin_line_at(int row);

 private:
  [[nodiscard]] std::size_t slot(int row) const {
    return first_ + row < height_ ? first_ + row : first_ + row - height_;
  }
  /// Moves the region's first `count` rows to its end.
  void rotate(Region region, int count);

  std::vector<Row> rows_;
  int height_;
  int first_ = 0;
};

}  // namespace paddock::screen
