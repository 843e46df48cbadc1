#pragma once

#include <array>
#include <bitset>
#include <string_view>

#include "screen/grid.hpp"
#include "screen/modes.hpp"
#include "screen/screen.hpp"
#include "screen/scrollback.hpp"

namespace paddock::screen {

/// How text is written.
struct Pen {
  Style style;
  std::array<bool, 2> line_drawing{};  ///< Whether G0 and G1 hold the DEC special graphics.
  bool shifted_out = false;            ///< G1 is in use.

  [[nodiscard]] bool draws_lines() const { return line_drawing[shifted_out ? 1 : 0]; }
  bool operator==(const Pen&) const = default;
};

/// All that saving the cursor saves.
struct Cursor {
  /// One past the last column after writing there: the wrap waits for the next character.
  Position position;
  Pen pen;
  bool origin_mode = false;  ///< Rows count from the scroll region's top, and stay within it.

  bool operator==(const Cursor&) const = default;
};

/// The main or the alternate screen.
struct Page {
  Grid grid;
  Cursor saved;
};

/// Which part of a row or of the screen to erase, numbered as in ECMA-48. The cursor's cell is in each.
enum class Extent { to_end, from_start, all };

/// The state of a terminal and what can be done to it, knowing nothing of escape sequences.
/// Any count from 1 up and any coordinate is safe: each is limited to the screen.
class Display {
 public:
  explicit Display(Size size);

  [[nodiscard]] Size size() const { return size_; }
  [[nodiscard]] const Cursor& cursor() const { return cursor_; }
  /// The cursor's place as a person sees it, never past the last column.
  [[nodiscard]] Position position() const;
  /// The same as a program addresses it, which depends on the origin mode.
  [[nodiscard]] Position address() const;
  [[nodiscard]] Region region() const { return region_; }
  [[nodiscard]] bool on_alternate() const { return on_alternate_; }
  [[nodiscard]] const Page& page() const { return on_alternate_ ? alternate_ : main_; }
  [[nodiscard]] const Page& main_page() const { return main_; }
  [[nodiscard]] const Cursor& saved_on_alternate() const { return alternate_.saved; }
  [[nodiscard]] const Scrollback& scrollback() const { return scrollback_; }
  [[nodiscard]] bool is_tab_stop(int col) const { return tab_stops_[col]; }
  [[nodiscard]] const Modes& modes() const { return modes_; }
  Modes& modes() { return modes_; }
  Pen& pen() { return cursor_.pen; }

  void write_ascii(std::string_view run);
  /// Printable ASCII in lines that each end in CR LF.
  void write_lines(std::string_view lines);
  void write(std::string_view utf8, int width, int count = 1);

  void move_to(Position address);
  void move_to_column(int col);
  void backspace();
  /// Down, or up if negative, stopping at the scroll region's edge.
  void move_rows(int count);
  /// Forward, or back if negative.
  void move_tabs(int count);
  /// These three scroll at the region's edge.
  void index();
  void next_line();
  void reverse_index();
  void save_cursor();
  void restore_cursor();

  void erase_in_row(Extent extent);
  void erase_in_screen(Extent extent);
  void erase_scrollback() { scrollback_.clear(); }
  void erase_cells(int count);
  void insert_cells(int count);
  void delete_cells(int count);
  void insert_rows(int count);
  void delete_rows(int count);
  void scroll_up(int count);
  void scroll_down(int count);
  /// Moves the scroll region's cells from `col` on to the right, or to the left if negative. Does nothing
  /// while the cursor is outside the region.
  void shift_columns(int col, int count);
  /// Erases the screen, makes all of it the scroll region, and moves to its corner.
  void start_afresh();
  /// Puts a plain E in every cell, and makes all of the screen the scroll region. The cursor stays.
  void fill_with_alignment_pattern();

  void set_region(Region region);
  void set_origin_mode(bool on);
  void set_tab_stop(bool on) { tab_stops_[position().col] = on; }
  void clear_tab_stops() { tab_stops_.reset(); }
  /// The alternate screen is blank each time that it is entered, but keeps its saved cursor.
  void use_alternate(bool on);
  void soft_reset();
  /// Keeps the scrollback alone.
  void reset();
  void resize(Size size);

 private:
  Page& active_page() { return on_alternate_ ? alternate_ : main_; }
  Grid& grid() { return active_page().grid; }
  Row& row() { return grid()[cursor_.position.row]; }
  [[nodiscard]] Style blank() const { return cursor_.pen.style.erased(); }
  [[nodiscard]] Region whole_screen() const { return {0, size_.rows - 1}; }
  /// Cancels a waiting wrap, and limits `count` to the cells from the cursor on.
  int cells_from_cursor(int count);
  void place(Position position);
  void wrap();
  /// Whether lines written from here would reach the scrollback just as they are.
  [[nodiscard]] bool scrolls_plain_lines() const;

  Size size_;
  Page main_;
  Page alternate_;
  bool on_alternate_ = false;
  Scrollback scrollback_;
  Cursor cursor_;
  Region region_;
  Modes modes_;
  std::bitset<Size::max_cols> tab_stops_;
};

}  // namespace paddock::screen
