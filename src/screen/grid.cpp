#include "screen/grid.hpp"

#include <algorithm>
#include <utility>

namespace paddock::screen {

void Grid::clear(Region region, Style style) {
  for (int row = region.top; row <= region.bottom; ++row) (*this)[row].clear(style);
}

void Grid::scroll_up(Region region, int count, Style style) {
  clear({region.top, region.top + count - 1}, style);
  rotate(region, count);
  // The screen's first row may go on continuing a line, in the scrollback.
  if (region.top > 0) begin_line_at(region.top);
  begin_line_at(region.bottom + 1);
}

void Grid::scroll_down(Region region, int count, Style style) {
  begin_line_at(region.top);
  rotate(region, region.height() - count);
  clear({region.top, region.top + count - 1}, style);
  begin_line_at(region.bottom + 1);
}

void Grid::rotate(Region region, int count) {
  if (region.height() == height_) {
    first_ = static_cast<int>(slot(count));
    return;
  }
  std::rotate(rows_.begin(), rows_.begin() + std::exchange(first_, 0), rows_.end());
  const auto top = rows_.begin() + region.top;
  std::rotate(top, top + count, top + region.height());
}

void Grid::begin_line_at(int row) {
  if (row < height_) (*this)[row].continues = false;
}

}  // namespace paddock::screen
