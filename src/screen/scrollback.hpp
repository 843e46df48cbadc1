#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "screen/row.hpp"
#include "screen/wrapper.hpp"

namespace paddock::screen {

/// What has scrolled off the screen, as whole lines in UTF-8. They are broken into rows only when read, so
/// a resize need not touch them, and the width has no bearing on how much is kept.
class Scrollback {
 public:
  static constexpr std::size_t max_bytes = std::size_t{16} << 20;
  /// A longer line counts as several, so that an endless one can be dropped, or taken back, in parts.
  static constexpr std::size_t max_line_bytes = std::size_t{64} << 10;

  /// Adds a row of a screen `cols` wide, then drops the oldest lines past `max_lines` or `max_bytes`.
  void push(const Row& row, int cols, std::size_t max_lines);
  /// The same for whole lines of unstyled ASCII, each ended by CR LF and shorter than `max_line_bytes`.
  void push_lines(std::string_view lines, std::size_t max_lines);
  /// Moves the newest line into the wrapper, without ending it. Returns the columns that were unused in
  /// the last row pushed. There must be a line.
  int pop_into(Wrapper& wrapper);
  void clear();

  [[nodiscard]] bool empty() const { return lines_ == 0; }
  [[nodiscard]] std::string text(int cols) const;

 private:
  void append(std::span<const Cell> cells);
  void set_style(Style style);
  void trim(std::size_t max_lines);
  void drop_oldest(std::size_t count);

  /// From `oldest_` on: for each line an LF, then its text, with a record wherever the style changes.
  /// A CR at its end means nothing: leaving it there lets `push_lines` copy many lines at once.
  std::string bytes_;
  std::size_t oldest_ = 0;
  std::size_t lines_ = 0;

  // The newest line, which the next row may continue.
  std::size_t line_bytes_ = 0;
  Style style_;
  int unused_cols_ = 0;
};

}  // namespace paddock::screen
