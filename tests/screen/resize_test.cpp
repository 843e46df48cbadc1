// What a new size does to the screen and the scrollback.
#include <gtest/gtest.h>

#include "output/model.hpp"
#include "screen/output.hpp"
#include "screen/screen.hpp"
#include "support/support.hpp"

namespace paddock::test {
namespace {

using screen::Position;
using screen::Screen;
using screen::Size;

std::string all_text(const Screen& screen) { return screen.scrollback_text() + screen.text(); }

std::string refitted(Size before, std::string_view output, Size after) {
  Screen screen(before);
  screen.feed(output);
  screen.resize(after);
  return all_text(screen);
}

TEST(Resize, ALongLineIsBrokenAnew) {
  const std::string line = numbered_lines(1000, 1249, "");
  Screen screen({80, 5});
  screen.feed(line + "\r\n$");
  for (const int cols : {40, 120, 2, 1000, 80}) {
    screen.resize({cols, 5});
    std::string rows;
    for (std::size_t at = 0; at < line.size(); at += cols) rows += line.substr(at, cols) + '\n';
    EXPECT_EQ(all_text(screen), rows + (cols == 1000 ? "$\n\n\n\n" : "$\n")) << cols;
  }
}

TEST(Resize, WideCharactersSurviveTwoColumns) {
  Screen screen({80, 2});
  screen.feed("a漢字e\u0301文");
  screen.resize({2, 2});
  EXPECT_EQ(all_text(screen), "a\n漢\n字\ne\u0301\n文\n");
  screen.resize({80, 2});
  EXPECT_EQ(all_text(screen), "a漢字e\u0301文\n\n");
}

TEST(Resize, SpacesAtABreakAreKept) { EXPECT_EQ(refitted({4, 1}, "ab    cd 漢", {20, 1}), "ab    cd 漢\n"); }

TEST(Resize, AFullRowIsNotJoinedToTheNext) {
  EXPECT_EQ(refitted({4, 2}, "abcd\r\nef", {9, 2}), "abcd\nef\n");
}

TEST(Resize, RowsRedrawnOverAWrappedLineStayApart) {
  EXPECT_EQ(refitted({4, 2}, "abcdefg\033[H1\033[K\r\n2\033[K", {9, 2}), "1\n2\n");
  EXPECT_EQ(refitted({4, 2}, "abcdefg\033[H\033[2K1", {9, 2}), "1\nefg\n");
}

TEST(Resize, ALineStaysWholeWhenAnEditorMovesThroughIt) {
  EXPECT_EQ(refitted({4, 3}, "abcdefg\033[H\n\r\n", {9, 3}), "abcdefg\n\n\n");
}

TEST(Resize, TheCursorStaysWithItsCharacter) {
  Screen screen({10, 4});
  screen.feed("0123456789abcde\033[2;2H");
  screen.resize({4, 4});
  EXPECT_EQ(screen.cursor(), (Position{2, 3}));
  screen.resize({20, 4});
  EXPECT_EQ(screen.cursor(), (Position{0, 11}));
}

TEST(Resize, WritingGoesOnWhereItStopped) {
  for (int cols = 2; cols <= 9; ++cols) {
    Screen screen({4, 2});
    screen.feed("abcdefgh");
    screen.resize({cols, 2});
    screen.feed("i");
    screen.resize({20, 1});
    EXPECT_EQ(all_text(screen), "abcdefghi\n") << cols;
  }
}

TEST(Resize, RowsGoToTheScrollbackAndReturnInColour) {
  Screen screen({9, 3});
  screen.feed("\033[38;2;10;13;1mone\033[m\r\ntwo\r\n$");
  const std::string before = appearance(screen);
  screen.resize({9, 1});
  EXPECT_EQ(screen.scrollback_text(), "one\ntwo\n");
  screen.resize({9, 3});
  EXPECT_EQ(appearance(screen), before);
}

TEST(Resize, AClearedScreenStaysClear) {
  Screen screen({9, 2});
  screen.feed(numbered_lines(1, 3) + "\033[H\033[2J$");
  screen.resize({9, 4});
  EXPECT_EQ(screen.text(), "$\n\n\n\n");
}

TEST(Resize, AFullScrollbackLosesNothing) {
  Screen screen({20, 40});
  screen.feed(numbered_lines(100'001, 112'000));
  const std::string before = all_text(screen);
  screen.resize({2, 1});
  screen.resize({20, 40});
  EXPECT_TRUE(all_text(screen) == before);
}

TEST(Resize, ALineLongerThanTheScrollbackKeepsInOnePieceLosesNothing) {
  const std::string line = numbered_lines(100'001, 130'000, "");
  Screen screen({80, 24});
  screen.feed(line);
  for (const Size size : {Size{33, 2}, Size{1000, 200}}) {
    screen.resize(size);
    EXPECT_TRUE(characters(screen) == line) << size.cols;
  }
}

TEST(Resize, TheAlternateScreenIsCutWhileTheMainOneIsRefitted) {
  Screen screen({8, 3});
  screen.feed("abcdef\033[?1049h\033[H123漢56\r\nx");
  screen.resize({4, 3});
  EXPECT_EQ(screen.text(), "123\nx\n\n");
  screen.feed("\033[?1049l!");
  EXPECT_EQ(screen.text(), "abcd\nef!\n\n");
}

TEST(Resize, TextThatFillsItsRowIsNotOverwrittenAfterTheAlternateScreen) {
  Screen screen({8, 3});
  screen.feed("abcd\033[?1049h");
  screen.resize({4, 3});
  screen.feed("\033[?1049l!");
  EXPECT_EQ(screen.text(), "abcd\n!\n\n");
}

TEST(Resize, EndsTheScrollRegion) {
  Screen screen({9, 4});
  screen.feed("\033[3;4r");
  screen.resize({9, 2});
  screen.feed("a\r\nb\r\nc");
  EXPECT_EQ(screen.text(), "b\nc\n");
}

TEST(Resize, ASizeIsHeldWithinTheLimits) {
  Screen screen({0, -1});
  EXPECT_EQ(screen.size(), (Size{2, 1}));
  screen.resize({5000, 5000});
  EXPECT_EQ(screen.size(), (Size{1000, 1000}));
}

TEST(Resize, NoOutputAndNoSizeLosesText) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    model::Dice dice(seed);
    Screen screen({10, 4});
    for (int round = 0; round < 10; ++round) {
      for (int piece = 0; piece < 12; ++piece) screen.feed(piece_of_output(dice));
      const bool behind_alternate = dice.below(3) == 0;
      screen.feed("\033[?47l");
      const std::string before = characters(screen);
      if (behind_alternate) screen.feed("\033[?47h");
      const int cols = 2 + static_cast<int>(dice.below(20));
      screen.resize({cols, 1 + static_cast<int>(dice.below(8))});
      screen.feed("\033[?47l");
      ASSERT_EQ(characters(screen), before) << seed;
    }
  }
}

}  // namespace
}  // namespace paddock::test
