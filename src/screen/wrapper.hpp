#pragma once

#include <functional>
#include <utility>

#include "screen/row.hpp"
#include "screen/screen.hpp"

namespace paddock::screen {

/// Breaks lines into rows of a given width.
class Wrapper {
 public:
  /// Receives each finished row, and may take its contents.
  using Sink = std::function<void(Row&)>;

  Wrapper(int cols, Sink sink) : cols_(cols), sink_(std::move(sink)) {}

  /// Returns where the cell went, counting rows from the wrapper's first. It must not be a covered one.
  Position add(const Cell& cell) {
    if (next_.col + cell.width > cols_) {
      end_line();
      row_.continues = true;
    }
    const Position place = next_;
    row_.write(next_.col, cell);
    next_.col += cell.width;
    return place;
  }

  /// `rest` is the style of the blanks after the line.
  void end_line(Style rest = {}) {
    row_.erase_from(next_.col, rest);
    sink_(row_);
    row_.clear({});
    next_ = {next_.row + 1, 0};
  }

  /// Just after the last cell.
  [[nodiscard]] Position end() const { return next_; }

 private:
  int cols_;
  Sink sink_;
  Row row_;
  Position next_;
};

}  // namespace paddock::screen
