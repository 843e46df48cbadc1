#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::output {

/// Turns raw output into text for a model, and remembers where each part of the text came from.
///
/// Escape sequences go. NUL and invalid bytes are spelt `\x00`. CRLF is LF, and a carriage return between two
/// pieces of a line is spelt `\r`. Of a line with many pieces, the first and the last stay, and the rest are
/// counted. Nothing else is altered.
class PlainText {
 public:
  /// A place between two characters.
  struct Cut {
    std::size_t text = 0;
    std::size_t raw = 0;  ///< Counted from the first byte that was fed.
  };

  /// Returns how much it took. An unfinished character or sequence is left for the next call, unless `ended`.
  std::size_t feed(std::string_view raw, bool ended);
  [[nodiscard]] const std::string& text() const { return text_; }

  /// The nearest cut that is not after, or not before, that place in the text.
  [[nodiscard]] Cut cut_before(std::size_t place) const;
  [[nodiscard]] Cut cut_after(std::size_t place) const;

  /// For a search through a stream: keeps only the end of the text. Cuts mean nothing afterwards.
  void keep_last(std::size_t size);

 private:
  /// From here on, each raw byte became `width` bytes of text.
  struct Run {
    std::uint32_t text;
    std::uint32_t raw;
    std::uint8_t width;
  };

  void emit(std::string_view piece, std::size_t raw, std::uint8_t width);
  void append(std::string_view piece, std::size_t raw, std::uint8_t width);
  void begin_next_piece(std::size_t return_at);

  std::string text_;
  std::vector<Run> runs_;
  std::size_t taken_ = 0;
  std::size_t line_start_ = 0;
  std::optional<std::size_t> return_at_;  ///< Of a carriage return that no text has followed yet.
  std::size_t redraws_ = 0;               ///< In this line.
  Cut first_return_;
};

}  // namespace paddock::output
