#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::screen {

struct Size {
  static constexpr int max_cols = 1000;
  static constexpr int max_rows = 1000;

  int cols = 80;  ///< 2 to 1000.
  int rows = 24;  ///< 1 to 1000.

  bool operator==(const Size&) const = default;
};

/// From 0.
struct Position {
  int row = 0;
  int col = 0;

  bool operator==(const Position&) const = default;
};

struct HighlightedRow {
  int row = 0;       ///< From 0.
  std::string text;  ///< The part that stands out, trimmed. Separate parts are joined by a space.
};

/// What a person would see in a DEC or xterm terminal that is fed these bytes. It does no I/O.
/// No input can crash or hang it, and its memory follows the text that it holds, up to a cap.
/// One thread at a time may use it, even to read.
class Screen {
 public:
  static constexpr std::size_t scrollback_lines = 10'000;

  explicit Screen(Size size);
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  /// The bytes may be cut anywhere.
  void feed(std::string_view bytes);
  /// The answers to the queries fed since the last call. Their amount is bounded.
  std::string take_replies();
  /// Reflows the main screen and the scrollback, but not the alternate screen.
  void resize(Size size);

  [[nodiscard]] Size size() const;
  [[nodiscard]] Position cursor() const;
  [[nodiscard]] bool on_alternate_screen() const;
  [[nodiscard]] bool application_cursor_keys() const;
  [[nodiscard]] bool bracketed_paste() const;

  /// Valid UTF-8: one line for each row, without trailing blanks, each ended by LF.
  [[nodiscard]] std::string text() const;
  /// The same for the rows that have scrolled off the main screen, oldest first.
  [[nodiscard]] std::string scrollback_text() const;
  /// The rows with text that stands out from what surrounds it, by inverse or by its background colour.
  [[nodiscard]] std::vector<HighlightedRow> highlighted() const;
  /// Escape sequences that make a real terminal of this size show this screen, and take on its colours,
  /// cursor, scroll region and modes, so that the program's further output can follow as it is.
  [[nodiscard]] std::string repaint() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace paddock::screen
