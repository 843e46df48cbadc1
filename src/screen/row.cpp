#include "screen/row.hpp"

#include <algorithm>
#include <bit>

namespace paddock::screen {

std::span<const Cell> Row::content() const {
  std::size_t count = cells_.size();
  while (count > 0 && cells_[count - 1].is_blank()) --count;
  return cells().first(count);
}

void Row::append_text_to(std::string& text) const {
  const std::size_t start = text.size();
  for (const Cell& cell : content()) text += cell.text();
  while (text.size() > start && text.back() == ' ') text.pop_back();
  text += '\n';
}

void Row::write_ascii(int col, std::string_view run, Style style) {
  auto cell = overwrite(col, static_cast<int>(run.size())).begin();
  for (const char byte : run) {
    cell->style = style;
    cell->bytes[0] = byte;
    cell->size = 1;
    cell->width = 1;
    ++cell;
  }
}

void Row::write(int col, const Cell& cell) {
  const std::span<Cell> target = overwrite(col, cell.width);
  target[0] = cell;
  if (cell.is_wide()) target[1] = {.style = cell.style, .width = 0};
}

void Row::combine(int col, std::string_view mark) {
  extend_to(col + 1);
  Cell& base = cells_[cells_[col].is_covered() ? col - 1 : col];
  if (base.is_blank()) base.append(" ");
  base.append(mark);
}

void Row::erase(int col, int count, Style style) {
  std::ranges::fill(overwrite(col, count), Cell{.style = style});
}

void Row::erase_from(int col, Style style) {
  if (style != rest_) extend_to(col);
  truncate(col);
  rest_ = style;
}

void Row::insert(int col, int count, int cols, Style style) {
  split_at(col);
  truncate(cols - count);
  extend_to(col);
  reserve(size() + count);
  cells_.insert(cells_.begin() + col, count, Cell{.style = style});
}

void Row::remove(int col, int count, int cols, Style style) {
  if (style != rest_) extend_to(cols);
  rest_ = style;
  split_at(col);
  split_at(col + count);
  cells_.erase(cells_.begin() + std::min(col, size()), cells_.begin() + std::min(col + count, size()));
}

void Row::truncate(int cols) {
  if (cols >= size()) return;
  split_at(cols);
  cells_.resize(cols);
}

// Left to itself, a vector could grow to twice the widest row.
void Row::reserve(int count) {
  const auto needed = static_cast<std::size_t>(count);
  if (needed > cells_.capacity()) cells_.reserve(std::bit_ceil(needed));
}

void Row::extend_to(int count) {
  if (count <= size()) return;
  reserve(count);
  const Style rest = rest_;
  for (int missing = count - size(); missing > 0; --missing) cells_.emplace_back().style = rest;
}

void Row::split_at(int col) {
  if (col >= size() || !cells_[col].is_covered()) return;
  cells_[col - 1] = cells_[col] = Cell{.style = cells_[col].style.erased()};
}

std::span<Cell> Row::overwrite(int col, int count) {
  if (col < size()) {
    split_at(col);
    split_at(col + count);
  }
  extend_to(col + count);
  return std::span(cells_).subspan(col, count);
}

}  // namespace paddock::screen
