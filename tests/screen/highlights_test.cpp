// Which rows stand out from what surrounds them.
#include <gtest/gtest.h>

#include "screen/screen.hpp"

namespace paddock::test {
namespace {

using Rows = std::vector<std::string>;

Rows highlighted(std::string_view output, screen::Size size = {30, 12}) {
  screen::Screen screen(size);
  screen.feed(output);
  Rows rows;
  for (const auto& [row, text] : screen.highlighted()) rows.push_back(std::to_string(row) + ':' + text);
  return rows;
}

std::string put(int row, int col, const std::string& style, const std::string& text) {
  return "\033[" + std::to_string(row + 1) + ';' + std::to_string(col + 1) + "H\033[0;" + style + 'm' + text;
}

/// A framed menu with a shadow, in which nothing is chosen yet.
std::string dialog(const std::string& screen_style, const std::string& box_style) {
  std::string output = put(0, 0, screen_style, "\033[2JInstaller");
  int row = 2;
  for (const char* line :
       {"┌── Fruit ──┐", "│ 1  Apple  │", "│ 2  Pear   │", "│   <Ok>    │", "└───────────┘"}) {
    output += put(row, 4, box_style, line);
    output += put(++row, 17, "40", "  ");
  }
  return output + put(row, 6, "40", std::string(13, ' '));
}

TEST(ScreenHighlights, PlainAndColouredTextHasNone) {
  EXPECT_EQ(highlighted(""), Rows{});
  EXPECT_EQ(highlighted("one\r\n\033[1;4;31mtwo\r\n\033[7m   "), Rows{});
  EXPECT_EQ(highlighted("\033[44m\033[2Jone\r\n\033[48;5;4mtwo"), Rows{});
}

TEST(ScreenHighlights, FindsTheChosenRowOfAMenu) {
  EXPECT_EQ(highlighted("one\r\n> \033[7m 漢 two \033[m <\r\nthree"), Rows{"1:漢 two"});
  EXPECT_EQ(highlighted("one\r\n\033[42mtwo\033[K\033[m\r\nthree", {10, 3}), Rows{"1:two"});
  EXPECT_EQ(highlighted("a \033[7mb", {10, 1}), Rows{"0:b"});
}

TEST(ScreenHighlights, WhatLiesBetweenTwoBarsIsNotOne) {
  EXPECT_EQ(highlighted("\033[42mtitle\033[K\033[m\r\none\r\n\033[46mtwo\033[K"), (Rows{"0:title", "2:two"}));
}

TEST(ScreenHighlights, AnInverseSelectionMayBeTall) {
  EXPECT_EQ(highlighted("a\r\n\033[7mb\r\nc\r\nd\033[m\r\ne"), (Rows{"1:b", "2:c", "3:d"}));
}

TEST(ScreenHighlights, ADialogIsJudgedAgainstItsBox) {
  EXPECT_EQ(highlighted(dialog("44", "47")), Rows{});
  EXPECT_EQ(highlighted(dialog("44", "47") + put(4, 6, "41", "2  Pear  ")), Rows{"4:2  Pear"});
  // In the colour of the screen behind the box, and in two pieces.
  EXPECT_EQ(highlighted(dialog("44", "47") + put(3, 6, "44", "1\033[2CApple") + put(5, 8, "44", "<Ok>")),
            (Rows{"3:1 Apple", "5:<Ok>"}));
}

TEST(ScreenHighlights, PlainTextStandsOutInAnInverseBox) {
  EXPECT_EQ(highlighted(dialog("0", "7") + put(4, 6, "0", "2  Pear")), Rows{"4:2  Pear"});
}

}  // namespace
}  // namespace paddock::test
