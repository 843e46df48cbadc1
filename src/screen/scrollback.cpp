#include "screen/scrollback.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>

#include "screen/lines.hpp"
#include "text/utf8.hpp"

namespace paddock::screen {
namespace {

// A style record is this control, then the style's bits, seven to a byte so that none can look like LF.
constexpr char style_record = '\x01';
constexpr std::size_t style_bytes = 10;

Style read_style(std::string_view record) {
  std::uint64_t bits = 0;
  for (std::size_t index = 0; index < style_bytes; ++index) {
    bits |= std::uint64_t{static_cast<unsigned char>(record[1 + index]) & 0x7FU} << (7 * index);
  }
  return std::bit_cast<Style>(bits);
}

std::string_view without_return(std::string_view line) {
  return line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0));
}

/// Where each byte is a column, no cells are needed.
void append_plain_rows(std::string_view line, std::size_t cols, std::string& text) {
  for (std::size_t at = 0; at < line.size(); at += cols) {
    const std::string_view row = line.substr(at, cols);
    text.append(row.substr(0, row.find_last_not_of(' ') + 1)) += '\n';
  }
}

void read_line(std::string_view line, Wrapper& wrapper) {
  Style style;
  std::optional<Cell> cell;  // Held back until its combining marks have been read.
  while (!line.empty()) {
    if (line.front() == style_record) {
      style = read_style(line);
      line.remove_prefix(1 + style_bytes);
      continue;
    }
    const text::Decoded next = text::decode(line);
    const std::string_view utf8 = line.substr(0, next.size);
    line.remove_prefix(next.size);
    if (const int width = width_of(next.code_point); width > 0) {
      if (cell) wrapper.add(*cell);
      cell = Cell::of(utf8, width, style);
    } else if (cell) {
      cell->append(utf8);
    }
  }
  if (cell) wrapper.add(*cell);
}

}  // namespace

void Scrollback::push(const Row& row, int cols, std::size_t max_lines) {
  const std::span<const Cell> content = row.content();
  const std::size_t size_before = bytes_.size();
  if (row.continues && !content.empty() && !empty() && line_bytes_ < max_line_bytes) {
    if (const int blanks = blanks_before(row, unused_cols_); blanks > 0) {
      set_style({});
      bytes_.append(blanks, ' ');
    }
  } else {
    bytes_ += '\n';
    ++lines_;
    line_bytes_ = 0;
    style_ = {};
  }
  append(content);
  line_bytes_ += bytes_.size() - size_before;
  unused_cols_ = cols - static_cast<int>(content.size());
  trim(max_lines);
}

void Scrollback::push_lines(std::string_view lines, std::size_t max_lines) {
  bytes_ += '\n';
  bytes_ += lines.substr(0, lines.size() - 1);
  lines_ += count_line_feeds(lines);
  line_bytes_ = max_line_bytes;  // The last has ended, and nothing can continue it.
  trim(max_lines);
}

int Scrollback::pop_into(Wrapper& wrapper) {
  // A copy, since the wrapper may push rows back.
  const std::size_t start = bytes_.rfind('\n');
  const std::string line = bytes_.substr(start + 1);
  const int unused_cols = std::exchange(unused_cols_, 0);
  bytes_.resize(start);
  --lines_;
  line_bytes_ = max_line_bytes;  // The line before has ended, and nothing can continue it.
  read_line(without_return(line), wrapper);
  return unused_cols;
}

void Scrollback::clear() {
  std::string().swap(bytes_);
  oldest_ = lines_ = 0;
}

std::string Scrollback::text(int cols) const {
  std::string text;
  Wrapper wrapper(cols, [&](const Row& row) { row.append_text_to(text); });
  for (std::size_t start = oldest_; start < bytes_.size();) {
    const std::size_t end = std::min(bytes_.find('\n', start + 1), bytes_.size());
    const std::string_view line = without_return(std::string_view(bytes_).substr(start + 1, end - start - 1));
    if (!line.empty() && plain_size(line) == line.size()) {
      append_plain_rows(line, cols, text);
    } else {
      read_line(line, wrapper);
      wrapper.end_line();
    }
    start = end;
  }
  return text;
}

void Scrollback::append(std::span<const Cell> cells) {
  std::array<char, 128> run;  // Appending to a string byte by byte would cost three times as much.
  for (auto cell = cells.begin(); cell != cells.end();) {
    const Style style = cell->style;
    if (style != style_) set_style(style);
    std::size_t size = 0;
    for (; cell != cells.end() && cell->size == 1 && cell->style == style && size < run.size(); ++cell) {
      run[size++] = cell->bytes[0];
    }
    bytes_ += size > 0 ? std::string_view(run.data(), size) : cell++->text();
  }
}

void Scrollback::set_style(Style style) {
  style_ = style;
  bytes_ += style_record;
  for (std::size_t index = 0; index < style_bytes; ++index) {
    bytes_ += static_cast<char>(0x80U | (style.bits() >> (7 * index) & 0x7FU));
  }
}

void Scrollback::trim(std::size_t max_lines) {
  if (lines_ > max_lines) drop_oldest(lines_ - max_lines);
  while (bytes_.size() - oldest_ > max_bytes) drop_oldest(1);
}

void Scrollback::drop_oldest(std::size_t count) {
  const std::string_view kept = std::string_view(bytes_).substr(oldest_);
  oldest_ += count == 1 ? std::min(kept.find('\n', 1), kept.size()) : find_line_feed(kept, count);
  lines_ -= count;
  // Closing the gap only once it is a quarter of the whole moves each byte three times at most.
  if (oldest_ < bytes_.size() / 4) return;
  bytes_.erase(0, std::exchange(oldest_, 0));
  if (bytes_.size() < bytes_.capacity() / 4) bytes_.shrink_to_fit();
}

}  // namespace paddock::screen
