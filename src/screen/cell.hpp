#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "screen/style.hpp"

namespace paddock::screen {

/// The columns that a printable character takes: 1, 2, or 0 if it combines with the one before.
int width_of(char32_t code_point);

/// One column of one row. It owns nothing outside itself, so no output can make it grow.
struct Cell {
  Style style{};
  std::array<char, 14> bytes{};  ///< A character and its combining marks, in UTF-8.
  std::uint8_t size = 0;         ///< 0 if never written, or erased.
  std::uint8_t width = 1;        ///< 2 for a wide character, and 0 for the cell that it also covers.

  static Cell of(std::string_view utf8, int columns, Style style) {
    Cell cell{.style = style, .width = static_cast<std::uint8_t>(columns)};
    cell.append(utf8);
    return cell;
  }

  [[nodiscard]] bool is_blank() const { return size == 0 && width == 1; }
  [[nodiscard]] bool is_wide() const { return width == 2; }
  [[nodiscard]] bool is_covered() const { return width == 0; }
  [[nodiscard]] std::string_view text() const {
    return is_blank() ? " " : std::string_view(bytes.data(), size);
  }

  /// Drops a character for which there is no room.
  void append(std::string_view utf8) {
    if (size + utf8.size() > bytes.size()) return;
    std::ranges::copy(utf8, bytes.begin() + size);
    size += static_cast<std::uint8_t>(utf8.size());
  }
};

}  // namespace paddock::screen
