#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "screen/screen.hpp"

namespace paddock::terminal {

/// Turns what is drawn on the main screen into the text that a person would have seen, so that a line or a
/// menu that is redrawn appears once. It does no I/O.
///
/// The rows that the cursor can still reach are pending. Each is passed on when it scrolls away or is
/// flushed, and again if it changes after that. Unlike the screen, this keeps tabs, written blanks and
/// invalid bytes.
class Transcript {
 public:
  Transcript(screen::Size size, std::function<void(std::string_view)> keep)
      : size_(size), keep_(std::move(keep)) {}

  /// `screen_row` is where the real cursor was before these bytes, which absolute moves are measured from.
  void feed(std::string_view bytes, std::optional<int> screen_row = std::nullopt);
  void resize(screen::Size size);

  /// What `flush` would pass on now.
  [[nodiscard]] std::string pending() const;
  void flush();
  /// Flushes, and starts afresh: nothing that follows can draw over what came before.
  void break_off();
  /// Starts afresh, and hands over what was pending in place of passing it on.
  std::string take_pending();

 private:
  struct Row {
    std::string text{};
    int width = 0;
    bool wraps = false;  ///< The next row continues its line.
    std::string passed_on{};
  };
  struct Page {
    std::deque<Row> rows{1};
    std::size_t open = 0;  ///< The row in which the text that was passed on ends.

    /// The news in the rows before `end`, and with `unfinished` in that row too.
    std::string take_news(std::size_t end, bool unfinished);
  };

  void take_in(std::string_view& bytes, bool ended);
  void on_control(char control);
  void on_escape(std::string_view sequence);
  void on_csi(char function, std::string_view parameters);
  void print(std::string_view text);
  void wrap();
  /// The character before the cursor.
  void repeat(int count);
  void clear_page();
  /// Inserts blank rows at the cursor's, or with a negative number deletes rows there.
  void shift_rows(int down);
  /// Puts `text`, which takes `width` columns, in place of `replaced` columns at the cursor.
  void splice(int replaced, std::string_view text, int width);
  void erase_to_line_end();
  void return_carriage();
  void move_down(int rows);
  void move_in_page(int rows);
  void line_feed();
  void move_to_column(int column);
  [[nodiscard]] std::size_t last_row() const;
  Row& row() { return page_.rows[row_]; }

  screen::Size size_;
  std::function<void(std::string_view)> keep_;
  Page page_;
  std::string scrolled_away_;
  std::string unfinished_;  ///< The start of a character or a sequence.
  std::size_t row_ = 0;
  int column_ = 0;  ///< It equals the width while a wrap is due.
  screen::Position saved_;
  int screen_row_ = 0;
  int bottom_margin_ = size_.rows - 1;
  /// A line feed has made this row, and no move has followed.
  bool on_fresh_row_ = false;
  /// The cursor has been saved, and neither restored nor fed a line since.
  bool on_excursion_ = false;
};

}  // namespace paddock::terminal
