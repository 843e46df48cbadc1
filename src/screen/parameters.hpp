#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstddef>
#include <string_view>

namespace paddock::screen {

/// The numbers of a control sequence. Those past `max_count` are dropped, and a missing one reads as 0.
class Parameters {
 public:
  static constexpr std::size_t max_count = 32;
  static constexpr int max_value = 65'535;

  /// `text` holds only digits, colons and semicolons.
  explicit Parameters(std::string_view text) {
    for (const char byte : text) {
      if (byte == ';' || byte == ':') {
        if (size_ == max_count) break;
        follows_colon_[size_++] = byte == ':';
      } else {
        int& value = values_[size_ - 1];
        value = std::min(value * 10 + (byte - '0'), max_value);
      }
    }
  }

  /// At least 1.
  [[nodiscard]] std::size_t size() const { return size_; }
  int operator[](std::size_t index) const { return index < size_ ? values_[index] : 0; }
  /// For counts and coordinates, where 0 means 1.
  [[nodiscard]] int positive(std::size_t index) const { return std::max((*this)[index], 1); }
  [[nodiscard]] bool follows_colon(std::size_t index) const { return index < size_ && follows_colon_[index]; }

 private:
  std::array<int, max_count> values_{};
  std::bitset<max_count> follows_colon_;
  std::size_t size_ = 1;
};

}  // namespace paddock::screen
