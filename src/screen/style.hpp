#pragma once

#include <bit>
#include <cstdint>
#include <string>

namespace paddock::screen {

class Parameters;

/// How a cell looks. All zeros is plain text.
struct Style {
  /// A colour is 0 for the terminal's own, or one of these plus an index or 0xRRGGBB.
  enum ColorKind : std::uint32_t { basic = 1U << 24, indexed = 2U << 24, direct = 3U << 24 };

  std::uint64_t foreground : 26 = 0;
  std::uint64_t background : 26 = 0;
  std::uint64_t attributes : 9 = 0;  ///< Bold, italic and so on, one bit each.
  std::uint64_t underline : 3 = 0;   ///< None, single, double, curly, dotted, dashed.

  [[nodiscard]] std::uint64_t bits() const { return std::bit_cast<std::uint64_t>(*this); }
  bool operator==(const Style& other) const { return bits() == other.bits(); }

  [[nodiscard]] bool is_inverse() const;

  /// What erasing leaves: the background alone.
  [[nodiscard]] Style erased() const { return {.background = background}; }

  /// Select Graphic Rendition.
  void apply(const Parameters& parameters);
  /// The sequence that selects this style, whichever came before.
  [[nodiscard]] std::string sequence() const;
};

}  // namespace paddock::screen
