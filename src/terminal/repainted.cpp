#include "terminal/repainted.hpp"

#include <algorithm>

#include "text/escape.hpp"

namespace paddock::terminal {
namespace {

std::string text_between(screen::Position from, screen::Position to) {
  if (to.row < from.row) return {};
  const int spaces = to.row == from.row ? std::max(to.col - from.col, 0) : to.col;
  return std::string(static_cast<std::size_t>(to.row - from.row), '\n')
      .append(static_cast<std::size_t>(spaces), ' ');
}

}  // namespace

std::string feed_repainted(screen::Screen& screen, std::string_view bytes) {
  std::string stream;
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(
        0, bytes[0] == '\x1b' ? text::escape_size(bytes).value_or(bytes.size()) : bytes.find('\x1b'));
    bytes.remove_prefix(piece.size());
    const screen::Position before = screen.cursor();
    screen.feed(piece);
    const bool moves = piece.starts_with("\x1b[") && (piece.ends_with('H') || piece.ends_with('C'));
    stream += moves ? text_between(before, screen.cursor()) : piece;
  }
  return stream;
}

}  // namespace paddock::terminal
