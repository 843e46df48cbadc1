#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "screen/cell.hpp"

namespace paddock::screen {

/// A row stores cells only as far as it has been written; the rest is blank in one style. No edit leaves
/// half of a wide character. A row does not know its width: the caller keeps columns within it.
class Row {
 public:
  /// Text wrapped onto this row from the one above, so the two belong to one line.
  bool continues = false;

  [[nodiscard]] std::span<const Cell> cells() const { return cells_; }
  /// The cells up to the last that is not blank.
  [[nodiscard]] std::span<const Cell> content() const;
  [[nodiscard]] Cell at(int col) const { return col < size() ? cells_[col] : Cell{.style = rest_}; }
  /// The style of the blanks after `cells()`.
  [[nodiscard]] Style rest() const { return rest_; }
  /// Without trailing spaces, and ended by LF.
  void append_text_to(std::string& text) const;

  void write_ascii(int col, std::string_view run, Style style);
  void write(int col, const Cell& cell);
  /// Adds a combining mark to the character that covers this column.
  void combine(int col, std::string_view mark);

  /// Keeps the storage, so scrolling allocates nothing.
  void clear(Style style) {
    cells_.clear();
    rest_ = style;
    continues = false;
  }
  void erase(int col, int count, Style style);
  void erase_from(int col, Style style);
  /// These two shift the cells between `col` and `cols`. `count` is at most their number.
  void insert(int col, int count, int cols, Style style);
  void remove(int col, int count, int cols, Style style);
  void truncate(int cols);

 private:
  [[nodiscard]] int size() const { return static_cast<int>(cells_.size()); }
  void reserve(int count);
  void extend_to(int count);
  /// Blanks a wide character that lies across the left edge of this column.
  void split_at(int col);
  std::span<Cell> overwrite(int col, int count);

  std::vector<Cell> cells_;
  Style rest_;
};

/// The blanks that stand between a row's content and the row that continues it, given the columns left
/// over. One of them is no part of the line if a wide character wrapped because it did not fit there.
inline int blanks_before(const Row& continuation, int unused_cols) {
  return unused_cols > 0 && continuation.at(0).is_wide() ? unused_cols - 1 : unused_cols;
}

}  // namespace paddock::screen
