#include "terminal/transcript.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "screen/cell.hpp"
#include "text/escape.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::terminal {
namespace {

constexpr int tab_size = 8;
/// Combining marks, and tabs at the margin, take no columns, so the width alone does not bound a row.
constexpr std::size_t longest_row = std::size_t{16} << 10;

struct Extent {
  std::size_t bytes = 0;
  int columns = 0;
};

/// The longest start of `text` that fits, if it begins at the column `from`.
Extent fit(std::string_view text, int from, int room) {
  Extent extent;
  while (extent.bytes < text.size()) {
    Extent next{1, 1};
    if (text[extent.bytes] == '\t') {
      next.columns = tab_size - (from + extent.columns) % tab_size;
    } else if (static_cast<unsigned char>(text[extent.bytes]) >= 0x80) {
      const text::Decoded decoded = text::decode(text.substr(extent.bytes));
      if (decoded.kind == text::Decoded::Kind::character)
        next = {decoded.size, screen::width_of(decoded.code_point)};
    }
    if (extent.columns + next.columns > room) break;
    extent = {extent.bytes + next.bytes, extent.columns + next.columns};
  }
  return extent;
}

std::string blanks(int count) { return std::string(static_cast<std::size_t>(std::max(count, 0)), ' '); }

std::string_view without_trailing_blanks(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

bool is_control(char byte) { return (byte > 0 && byte < ' ') || byte == '\x7f'; }

/// Without a character at its end that is still to be finished.
std::string_view whole_characters(std::string_view text) {
  for (std::size_t back = 1; back <= std::min<std::size_t>(3, text.size()); ++back) {
    if (text::decode(text.substr(text.size() - back)).kind == text::Decoded::Kind::unfinished)
      return text.substr(0, text.size() - back);
  }
  return text;
}

}  // namespace

std::string Transcript::Page::take_news(std::size_t end, bool unfinished) {
  const auto is_redrawn = [&](std::size_t at) {
    const auto before = without_trailing_blanks(rows[at].passed_on);
    if (at < open) return without_trailing_blanks(rows[at].text) != before;
    return !rows[at].text.starts_with(rows[at].passed_on) && without_trailing_blanks(rows[at].text) != before;
  };
  std::string news;
  for (std::size_t at = 0; at <= open && at < end + (unfinished ? 1 : 0); ++at) {
    if (!is_redrawn(at)) continue;
    while (at > 0 && rows[at - 1].wraps) --at;
    std::size_t open_line = open;
    while (open_line > 0 && rows[open_line - 1].wraps) --open_line;
    // After a carriage return, a reader of the whole log gets only the last form of the line.
    if (!rows[open_line].passed_on.empty()) news += at == open_line ? '\r' : '\n';
    for (std::size_t later = at; later <= open; ++later) rows[later].passed_on.clear();
    open = at;
  }
  for (; open < end || (open == end && unfinished); ++open) {
    Row& row = rows[open];
    news.append(row.text, std::min(row.passed_on.size(), row.text.size()));
    row.passed_on = row.text;
    if (open == end) break;
    if (!row.wraps) news += '\n';
  }
  return news;
}

void Transcript::feed(std::string_view bytes, std::optional<int> screen_row) {
  screen_row_ = screen_row.value_or(screen_row_);
  const std::string joined = unfinished_.empty() ? "" : std::exchange(unfinished_, {}).append(bytes);
  if (!joined.empty()) bytes = joined;
  take_in(bytes, false);
  unfinished_ = bytes;
  if (!scrolled_away_.empty()) keep_(std::exchange(scrolled_away_, {}));
}

void Transcript::take_in(std::string_view& bytes, bool ended) {
  while (!bytes.empty()) {
    std::size_t size = 1;
    if (bytes[0] == '\x1b') {
      const auto whole = text::escape_size(bytes);
      if (!whole && !ended) return;
      // Text after an opening that was never closed is still text.
      size =
          whole.value_or(bytes.size() > 1 && text::contains("]PX^_", bytes.substr(1, 1)) ? 2 : bytes.size());
      if (whole && size > 1) on_escape(bytes.substr(0, size));
    } else if (is_control(bytes[0])) {
      on_control(bytes[0]);
    } else {
      size = static_cast<std::size_t>(std::ranges::find_if(bytes, is_control) - bytes.begin());
      if (size == bytes.size()) size = whole_characters(bytes).size();
      if (size == 0 && !ended) return;
      // In the log, the start of a character would wait for its rest.
      print(size != 0 ? std::string(bytes.substr(0, size)) : text::visible_byte(bytes[0]));
      size = std::max<std::size_t>(size, 1);
    }
    bytes.remove_prefix(size);
  }
}

void Transcript::on_control(char control) {
  switch (control) {
    case '\r': return return_carriage();
    case '\n':
    case '\v':
    case '\f':
      if (row_ + 1 == page_.rows.size()) row().wraps = false;
      return line_feed();
    case '\b': return move_to_column(std::min(column_, size_.cols - 1) - 1);
    case '\t':
      if (column_ < row().width) return move_to_column(column_ + tab_size - column_ % tab_size);
      if (std::exchange(on_fresh_row_, false)) column_ = 0;
      if (row().text.size() >= longest_row) wrap();
      splice(0, "\t", std::min(tab_size - column_ % tab_size, size_.cols - column_));
      column_ = row().width;
      return;
    default: return;
  }
}

void Transcript::on_escape(std::string_view sequence) {
  switch (sequence[1]) {
    case '[':
      return on_csi(sequence.back(), sequence.substr(2, std::max<std::size_t>(sequence.size(), 3) - 3));
    case 'D': return line_feed();
    case 'E': return on_csi('E', {});
    case 'M': return screen_row_ == 0 ? shift_rows(1) : move_down(-1);
    case '7': return on_csi('s', {});
    case '8': return on_csi('u', {});
    case 'c': clear_page(); return on_csi('r', {});
    default: return;
  }
}

void Transcript::on_csi(char function, std::string_view parameters) {
  if (parameters.find_first_not_of("0123456789;") != std::string_view::npos) return;
  const auto number = [](std::string_view digits) {
    return std::min(text::to_number<int>(digits).value_or(0), screen::Size::max_cols);
  };
  const std::size_t separator = std::min(parameters.find(';'), parameters.size());
  const int first = number(parameters.substr(0, separator));
  const int second = number(parameters.substr(std::min(separator + 1, parameters.size())));
  const int count = std::max(first, 1);
  const auto go_to = [this](int screen_row, int column) {
    move_down(screen_row - screen_row_);
    move_to_column(column);
  };
  switch (function) {
    case 'A': return go_to(screen_row_ - count, column_);
    case 'B': return go_to(screen_row_ + count, column_);
    case 'C': return move_to_column(column_ + count);
    case 'D': return move_to_column(std::min(column_, size_.cols - 1) - count);
    case 'E': return go_to(screen_row_ + count, 0);
    case 'F': return go_to(screen_row_ - count, 0);
    case 'G': return move_to_column(count - 1);
    case 'd': return go_to(count - 1, column_);
    case 'f':
    case 'H': return go_to(count - 1, second - 1);
    case 's':
      saved_ = {screen_row_, column_};
      on_excursion_ = true;
      return;
    case 'u': on_excursion_ = false; return go_to(saved_.row, saved_.col);
    case 'r': {
      const int bottom = second == 0 ? size_.rows : std::min(second, size_.rows);
      if (count >= bottom) return;
      bottom_margin_ = bottom - 1;
      return go_to(0, 0);
    }
    case 'L': shift_rows(count); return move_to_column(0);
    case 'M': shift_rows(-count); return move_to_column(0);
    case 'S': return move_in_page(std::min(count, size_.rows));
    case 'b': return repeat(count);
    case '@': return column_ < row().width ? splice(0, blanks(count), count) : void();
    case 'P': return column_ < row().width ? splice(count, {}, 0) : void();
    case 'X':
      return column_ + count < row().width ? splice(count, blanks(count), count) : erase_to_line_end();
    case 'K':
      if (first == 0) return erase_to_line_end();
      row().text = first == 1 && column_ + 1 < row().width
                       ? blanks(column_ + 1) + row().text.substr(fit(row().text, 0, column_ + 1).bytes)
                       : "";
      if (row().text.empty()) row() = {.passed_on = row().passed_on};
      return;
    case 'J':
      // What a whole screen held may be a command's only output, so it is passed on before it goes.
      if (first >= 2 || (screen_row_ == 0 && column_ == 0)) {
        clear_page();
      } else if (first == 0) {
        erase_to_line_end();
        for (std::size_t below = row_ + 1; below < page_.rows.size(); ++below)
          page_.rows[below] = {.passed_on = page_.rows[below].passed_on};
      }
      return;
    default: return;
  }
}

void Transcript::print(std::string_view text) {
  if (on_excursion_ && screen_row_ > bottom_margin_) return;  // A status bar, which the text scrolls above.
  // A program that has left the terminal without its usual carriage returns would draw a staircase.
  if (std::exchange(on_fresh_row_, false)) column_ = 0;
  while (!text.empty()) {
    const Extent piece = fit(text, column_, size_.cols - column_);
    if (piece.bytes != 0 && row().text.size() < longest_row) {
      splice(piece.columns, text.substr(0, piece.bytes), piece.columns);
      column_ += piece.columns;
      text.remove_prefix(piece.bytes);
    } else {
      wrap();
    }
  }
}

void Transcript::wrap() {
  row().wraps = true;
  line_feed();
  move_to_column(0);
}

void Transcript::repeat(int count) {
  const std::string_view text = row().text;
  const std::size_t from = fit(text, 0, column_ - 1).bytes;
  const std::string last(text.substr(from, std::max(fit(text, 0, column_).bytes, from) - from));
  constexpr std::size_t longest_character = 4;
  if (last == "\t" || last.size() > longest_character) return;
  std::string all;
  for (; count > 0; --count) all += last;
  print(all);
}

void Transcript::clear_page() {
  const std::size_t last = last_row();
  scrolled_away_ += page_.take_news(last, true) + (page_.rows[last].text.empty() ? "" : "\n");
  page_ = {};
  row_ = 0;
}

void Transcript::shift_rows(int down) {
  if (screen_row_ > bottom_margin_) return;
  auto& rows = page_.rows;
  const auto reach = static_cast<std::size_t>(bottom_margin_ - screen_row_) + 1;
  const std::size_t count = std::min(static_cast<std::size_t>(std::abs(down)), reach);
  const std::size_t end = std::min(row_ + reach, last_row() + 1 + (down > 0 ? count : 0));
  rows.resize(std::max(rows.size(), end));
  // What was passed on stays in its place, so that the rows that have moved count as redrawn.
  for (std::size_t step = 0; row_ + step < end; ++step) {
    const std::size_t to = down > 0 ? end - 1 - step : row_ + step;
    Row moved;
    if (row_ + step + count < end) moved = rows[down > 0 ? to - count : to + count];
    moved.passed_on = std::move(rows[to].passed_on);
    rows[to] = std::move(moved);
  }
}

void Transcript::splice(int replaced, std::string_view text, int width) {
  Row& target = row();
  if (column_ >= target.width) {
    target.text.append(blanks(column_ - target.width)).append(text);
    target.width = column_ + width;
    return;
  }
  // A tab or a wide character that is cut leaves blanks.
  const std::string_view old = target.text;
  const Extent head = fit(old, 0, column_);
  Extent gone = fit(old, 0, column_ + replaced);
  for (int more = 1; gone.columns < column_ + replaced && gone.bytes < old.size(); ++more)
    gone = fit(old, 0, column_ + replaced + more);
  target.text = std::string(old.substr(0, head.bytes)) + blanks(column_ - head.columns) + std::string(text) +
                blanks(gone.columns - column_ - replaced) + std::string(old.substr(gone.bytes));
  const Extent kept = fit(target.text, 0, size_.cols + tab_size - 1);
  const Extent shown = width > replaced ? fit(target.text, 0, size_.cols) : kept;
  target.text.resize(shown.bytes);
  target.width = std::min(shown.columns, size_.cols);
}

void Transcript::erase_to_line_end() {
  if (column_ >= size_.cols) return;
  const Extent kept = fit(row().text, 0, column_);
  row().text.resize(kept.bytes);
  row().width = kept.columns;
  row().wraps = false;
}

/// zsh and fish get past an unfinished line by filling it with blanks until it wraps.
void Transcript::return_carriage() {
  move_to_column(0);
  if (row_ == 0 || !without_trailing_blanks(row().text).empty()) return;
  Row& above = page_.rows[row_ - 1];
  if (!above.wraps || !above.text.ends_with("  ")) return;
  above.text.resize(without_trailing_blanks(above.text).size());
  above.width = fit(above.text, 0, size_.cols).columns;
  above.wraps = false;
  row() = {.passed_on = row().passed_on};
}

void Transcript::line_feed() {
  on_fresh_row_ = row_ + 1 == page_.rows.size();
  on_excursion_ = false;
  if (screen_row_ != bottom_margin_) screen_row_ = std::min(screen_row_ + 1, size_.rows - 1);
  if (on_fresh_row_) page_.rows.emplace_back();
  ++row_;
  while (std::cmp_greater(row_, size_.rows)) {
    scrolled_away_ += page_.take_news(1, false);
    page_.rows.pop_front();
    --page_.open;
    --row_;
  }
}

void Transcript::move_down(int rows) {
  rows = std::clamp(screen_row_ + rows, 0, size_.rows - 1) - screen_row_;
  screen_row_ += rows;
  move_in_page(rows);
}

void Transcript::move_in_page(int rows) {
  on_fresh_row_ = false;
  // Margins and origin mode can hold the real cursor back, and then ours would wander without end.
  if (std::cmp_greater(page_.rows.size(), 2 * size_.rows + 1)) clear_page();
  // Above our first row lie a prompt and earlier commands.
  for (; std::cmp_less(row_, -rows); ++row_, ++page_.open) page_.rows.emplace_front();
  row_ = static_cast<std::size_t>(static_cast<std::ptrdiff_t>(row_) + rows);
  page_.rows.resize(std::max(page_.rows.size(), row_ + 1));
}

void Transcript::move_to_column(int column) {
  column_ = std::clamp(column, 0, size_.cols - 1);
  on_fresh_row_ = false;
}

/// The cursor's row, or the last below it that has text.
std::size_t Transcript::last_row() const {
  std::size_t last = page_.rows.size() - 1;
  while (last > row_ && without_trailing_blanks(page_.rows[last].text).empty()) --last;
  return last;
}

void Transcript::resize(screen::Size size) {
  flush();
  Row open = {.text = row().text, .passed_on = row().text};
  page_ = {};
  size_ = size;
  bottom_margin_ = size.rows - 1;
  // A line editor will draw its line again, which is no news.
  if (const Extent whole = fit(open.text, 0, size.cols); whole.bytes == open.text.size()) {
    open.width = whole.columns;
    page_.rows[0] = std::move(open);
  }
  row_ = 0;
  column_ = row().width;
}

std::string Transcript::pending() const { return Page(page_).take_news(last_row(), true); }

void Transcript::flush() {
  if (const std::string news = page_.take_news(last_row(), true); !news.empty()) keep_(news);
}

std::string Transcript::take_pending() {
  const std::string rest = std::exchange(unfinished_, {});
  std::string_view bytes = rest;
  take_in(bytes, true);
  std::string news = std::exchange(scrolled_away_, {}) + page_.take_news(last_row(), true);
  page_ = {};
  row_ = 0;
  move_to_column(0);
  bottom_margin_ = size_.rows - 1;
  return news;
}

void Transcript::break_off() {
  if (const std::string news = take_pending(); !news.empty()) keep_(news);
}

}  // namespace paddock::terminal
