#pragma once

// Made-up output for screens, and ways to compare them. The fuzzer uses it too, so it knows no GoogleTest.

#include <array>
#include <string>
#include <string_view>

#include "screen/screen.hpp"

namespace paddock::test {

inline std::string times(std::size_t count, std::string_view part) {
  std::string all;
  while (count-- > 0) all += part;
  return all;
}

/// As `seq` prints them on a terminal.
inline std::string numbered_lines(std::size_t first, std::size_t last, std::string_view end = "\r\n") {
  std::string lines;
  for (std::size_t number = first; number <= last; ++number) lines.append(std::to_string(number)).append(end);
  return lines;
}

/// Looking at a screen makes it draw what it was fed, which it might else join to the next piece.
inline void feed_and_draw(screen::Screen& screen, std::string_view bytes) {
  screen.feed(bytes);
  static_cast<void>(screen.cursor());
}

/// The characters of the scrollback and the screen, in order, without regard to where they stand.
inline std::string characters(const screen::Screen& screen) {
  std::string text = screen.scrollback_text() + screen.text();
  std::erase_if(text, [](char byte) { return byte == ' ' || byte == '\n'; });
  return text;
}

/// All that can be seen of a screen but its scrollback.
inline std::string appearance(const screen::Screen& screen) {
  return screen.text() + std::to_string(screen.cursor().row) + ',' + std::to_string(screen.cursor().col) +
         screen.repaint();
}

/// Some text, or one control function. `dice.below(n)` makes every choice.
std::string piece_of_output(auto& dice) {
  static constexpr auto texts = std::to_array<std::string_view>(
      {"a", "word ", "  ", "lqqk", "a line that is longer than a narrow screen", "é", "漢", "漢字かな", "😀",
       "\u0301", "e\u0301\u0302", "\u200d", "\xff", "\xe6\xbc"});
  static constexpr auto controls = std::to_array<std::string_view>({"\r\n",
                                                                    "\r\n",
                                                                    "\r",
                                                                    "\n",
                                                                    "\b",
                                                                    "\t",
                                                                    "\x0e",
                                                                    "\x0f",
                                                                    "\x18",
                                                                    "\0337",
                                                                    "\0338",
                                                                    "\033D",
                                                                    "\033E",
                                                                    "\033H",
                                                                    "\033M",
                                                                    "\033c",
                                                                    "\033[!p",
                                                                    "\033(0",
                                                                    "\033(B",
                                                                    "\033)0",
                                                                    "\033[m",
                                                                    "\033[4h",
                                                                    "\033[4l",
                                                                    "\033[20h",
                                                                    "\033[6n",
                                                                    "\033[c",
                                                                    "\033]0;title\a",
                                                                    "\033]11;?\033\\",
                                                                    "\033Pdata\033\\",
                                                                    "\033[3 q"});
  static constexpr auto styles = std::to_array<std::string_view>(
      {"0", "1", "7", "4:3", "22", "31", "44", "49", "97", "38;5;200", "48;2;1;2;3", "38:2::4:5:6"});
  static constexpr auto modes =
      std::to_array<std::string_view>({"1", "6", "7", "25", "47", "1000", "1002", "1048", "1049", "2004"});
  static constexpr std::string_view finals = "@ABCDEFGHIJKLMPSTXZ`abdegrsu";
  const auto among = [&](const auto& choices) { return choices[dice.below(choices.size())]; };
  const auto number = [&] { return std::to_string(dice.below(dice.below(8) == 7 ? 70'000 : 6)); };

  std::string piece = "\033[";
  switch (dice.below(12)) {
    case 0: return numbered_lines(1, dice.below(40));
    case 1: return piece.append(among(styles)) + 'm';
    case 2: piece.append("?").append(among(modes)); return piece + (dice.below(2) == 0 ? 'h' : 'l');
    case 3: piece += number() + ';'; [[fallthrough]];
    case 4:
    case 5: piece += number(); return piece + among(finals);
    case 6:
    case 7: return std::string(among(controls));
    case 8: piece = among(texts); return times(1 + dice.below(12), piece + "\r\n");
    default: return std::string(among(texts));
  }
}

}  // namespace paddock::test
