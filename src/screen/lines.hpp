#pragma once

// Scans over plain text, which is most of what a terminal is sent.

#include <cstddef>
#include <string_view>

namespace paddock::screen {

inline constexpr std::string_view crlf = "\r\n";

/// How many bytes at the start are printable ASCII or CR LF pairs. The first must not be LF.
std::size_t plain_size(std::string_view bytes);

std::size_t count_line_feeds(std::string_view bytes);
/// Where the LF is that has `count` others before it, or the size if there is none.
std::size_t find_line_feed(std::string_view bytes, std::size_t count);

/// Takes the first of these lines, which all end in CR LF, and returns it without its end.
inline std::string_view take_line(std::string_view& lines) {
  const std::string_view line(lines.data(), lines.find('\r'));
  lines.remove_prefix(line.size() + crlf.size());
  return line;
}

}  // namespace paddock::screen
