// What output does to a screen of one size. clients/screen.test.js compares it with another emulator.
#include "screen/screen.hpp"

#include <gtest/gtest.h>

#include "output/model.hpp"
#include "screen/lines.hpp"
#include "screen/output.hpp"
#include "screen/replies.hpp"
#include "screen/row.hpp"
#include "screen/scrollback.hpp"
#include "support/support.hpp"

namespace paddock::test {
namespace {

using screen::Position;
using screen::Screen;
using screen::Size;

std::string shown(Size size, std::string_view output) {
  Screen screen(size);
  screen.feed(output);
  return screen.text();
}

std::string replies_to(std::string_view output) {
  Screen screen({80, 24});
  screen.feed(output);
  return screen.take_replies();
}

std::string repaint_after(std::string_view output) {
  Screen screen({10, 2});
  screen.feed(output);
  return screen.repaint();
}

TEST(ScreenText, WrapsOnlyWhenTheNextCharacterComes) {
  EXPECT_EQ(shown({4, 3}, "abcd\r\ne"), "abcd\ne\n\n");
  EXPECT_EQ(shown({4, 3}, "abcde"), "abcd\ne\n\n");
  EXPECT_EQ(shown({4, 2}, "abcd\033[K\033[31me"), "abcd\ne\n");
  EXPECT_EQ(shown({4, 2}, "abcd\0337\r\0338e"), "abcd\ne\n");
  EXPECT_EQ(shown({4, 2}, "\033[?7labcdefg"), "abcg\n\n");
}

TEST(ScreenText, WideCharactersTakeTwoColumns) {
  Screen screen({5, 2});
  screen.feed("漢😀");
  EXPECT_EQ(screen.cursor(), (Position{0, 4}));
  screen.feed("字");
  EXPECT_EQ(screen.text(), "漢😀\n字\n");
  EXPECT_EQ(shown({2, 4}, "漢a字b"), "漢\na\n字\nb\n");
}

TEST(ScreenText, NoEditLeavesHalfACharacter) {
  EXPECT_EQ(shown({6, 1}, "漢字\033[2Gx"), " x字\n");
  EXPECT_EQ(shown({6, 1}, "漢字\rx"), "x 字\n");
  EXPECT_EQ(shown({6, 1}, "漢字\033[2G文"), " 文\n");
  EXPECT_EQ(shown({6, 1}, "漢字\r\033[P"), " 字\n");
  EXPECT_EQ(shown({6, 1}, "漢字\033[2G\033[@"), "   字\n");
  EXPECT_EQ(shown({6, 1}, "漢字\033[4G\033[K"), "漢\n");
  EXPECT_EQ(shown({4, 1}, "漢字\r\033[@"), " 漢\n");
}

TEST(ScreenText, CombiningMarksJoinTheCharacterBefore) {
  EXPECT_EQ(shown({3, 2}, "e\u0301漢\u3099x"), "e\u0301漢\u3099\nx\n");
  EXPECT_EQ(shown({3, 1}, "e\u0301\rx"), "x\n");
  EXPECT_EQ(shown({3, 1}, "\u0301x"), "x\n");
  EXPECT_EQ(shown({3, 1}, "e" + times(10'000, "\u0301") + "x"), "e" + times(6, "\u0301") + "x\n");
  EXPECT_EQ(shown({3, 2}, "\u1112\u1161\ud7cbx"), "\u1112\u1161\ud7cbx\n\n");
}

TEST(ScreenText, InvalidBytesAreReplaced) {
  EXPECT_EQ(shown({9, 1}, "a\xffz\xe6\xbcz\xc2\x9bz"), "a\ufffdz\ufffdzz\n");
  EXPECT_EQ(shown({9, 1}, "\xe6\033[Cz"), "\ufffd z\n");
}

TEST(ScreenText, DrawsLines) {
  EXPECT_EQ(shown({5, 2}, "\033(0lqk\r\nx\033(Bx\033)0\016x\017x"), "┌─┐\n│x│x\n");
}

TEST(ScreenSequences, FortyParametersAreOneSequence) {
  EXPECT_EQ(shown({9, 1}, "a\033[" + times(39, "1;") + "1mb"), "ab\n");
  EXPECT_EQ(shown({9, 2}, "\033[2;3" + times(38, ";7") + "Hb"), "\n  b\n");
}

TEST(ScreenSequences, RepeatNeedsACharacterJustBefore) {
  EXPECT_EQ(shown({9, 1}, "\033[5bx"), "x\n");
  EXPECT_EQ(shown({9, 2}, "a\r\n\033[5b"), "a\n\n");
  EXPECT_EQ(shown({9, 1}, "a\033[3b"), "aaaa\n");
  EXPECT_EQ(shown({5, 2}, "漢\033[3b"), "漢漢\n漢漢\n");
  EXPECT_EQ(shown({7, 1}, "abcd\r\033[4h漢\033[b"), "漢漢abc\n");
  EXPECT_EQ(shown({3, 3}, "a\033[65535b"), "aaa\na\n\n");
}

TEST(ScreenSequences, UnknownAndEndlessOnesShowNothing) {
  const std::string endless = times(100'000, "1");
  for (const std::string& sequence :
       {"\033[" + endless + "C", "\033]0;" + endless + "\a", "\033P" + endless + "\033\\",
        std::string("\033[>4;2m"), std::string("\033[1;2\x18"), std::string("\033[1?2C")}) {
    EXPECT_EQ(shown({9, 1}, "a" + sequence + "b"), "ab\n") << sequence.substr(0, 9);
  }
  EXPECT_EQ(shown({4, 2}, "\033[99999999999;99999999999Hx"), "\n   x\n");
}

TEST(ScreenSequences, OnlyTheRegionScrolls) {
  Screen screen({5, 4});
  screen.feed("top\033[4Hend\033[2;3r\033[2Ha\r\nb\r\nc");
  EXPECT_EQ(screen.text(), "top\nb\nc\nend\n");
  EXPECT_EQ(screen.scrollback_text(), "");
  screen.feed("\033[1;3r\033[3H\n");
  EXPECT_EQ(screen.text(), "b\nc\n\nend\n");
  EXPECT_EQ(screen.scrollback_text(), "top\n");
}

TEST(ScreenSequences, TheAlternateScreenLeavesNoTrace) {
  Screen screen({9, 2});
  screen.feed("$ vi\033[?1049h\r" + numbered_lines(1, 50));
  EXPECT_TRUE(screen.on_alternate_screen());
  EXPECT_EQ(screen.text(), "50\n\n");
  screen.feed("\033[?1049l!");
  EXPECT_EQ(screen.scrollback_text() + screen.text(), "$ vi!\n\n");
}

TEST(ScreenSequences, TheAlternateScreenKeepsItsSavedCursor) {
  const std::string saved = "\033[?1049h\033[2;6H\0337\033[?1049l";
  const std::string restored = "\033[?1049h\0338x";
  EXPECT_EQ(shown({10, 2}, saved + restored), "\n     x\n");
  EXPECT_EQ(shown({10, 2}, repaint_after(saved) + restored), "\n     x\n");
  EXPECT_EQ(shown({10, 2}, saved + "\033c" + restored), "x\n\n");
  Screen screen({10, 2});
  screen.feed(saved);
  screen.resize({3, 1});
  screen.feed(restored);
  EXPECT_EQ(screen.text(), "  x\n");
}

TEST(ScreenSequences, LineDrawingHasABlank) { EXPECT_EQ(shown({6, 1}, "\033(0^_`\033(B_"), "^ ◆_\n"); }

TEST(ScreenSequences, TheAlignmentPatternFillsTheScreen) {
  EXPECT_EQ(shown({3, 3}, "\033[2;3r\033[?6h漢\033#8x"), "EEE\nEEx\nEEE\n");
}

TEST(ScreenSequences, ChoosingAWidthOnlyClears) {
  EXPECT_EQ(shown({3, 3}, "a\033[1;2r\r\nb\033[?3h1234567"), "123\n456\n7\n");
  EXPECT_EQ(shown({3, 2}, "a\r\nb\033[?3lx"), "x\n\n");
}

TEST(ScreenSequences, ColumnsShiftWithinTheRegion) {
  const std::string filled = "abcd\r\ne漢h\r\nijkl\033[1;2r\033[2G";
  EXPECT_EQ(shown({4, 3}, filled + "\033[2 @"), "cd\n h\nijkl\n");
  EXPECT_EQ(shown({4, 3}, filled + "\033[ A"), " abc\n e漢\nijkl\n");
  EXPECT_EQ(shown({4, 3}, filled + "\033[2'}"), "a  b\ne\nijkl\n");
  EXPECT_EQ(shown({4, 3}, filled + "\033[999'~"), "a\ne\nijkl\n");
  EXPECT_EQ(shown({4, 3}, filled + "\033[3H\033[ A"), "abcd\ne漢h\nijkl\n");
}

TEST(ScreenSequences, BackspaceWrapsOnlyOnRequest) {
  EXPECT_EQ(shown({3, 2}, "abcd\b\bx"), "abc\nx\n");
  EXPECT_EQ(shown({3, 2}, "\033[?45habcd\b\bx"), "abx\nd\n");
  EXPECT_EQ(shown({3, 2}, "\033[?45habc\bx"), "abx\n\n");
  EXPECT_EQ(shown({3, 2}, "\033[?45h\bx"), "\n  x\n");
}

TEST(ScreenSequences, KeepsTheModesThatTypingNeeds) {
  Screen screen({9, 2});
  screen.feed("\033[?1;2004h");
  EXPECT_TRUE(screen.application_cursor_keys() && screen.bracketed_paste());
  screen.feed("\033c");
  EXPECT_FALSE(screen.application_cursor_keys() || screen.bracketed_paste());
}

TEST(ScreenReplies, AnswersTheUsualQueries) {
  EXPECT_EQ(replies_to("\033[3;7H\033[6n"), "\033[3;7R");
  EXPECT_EQ(replies_to(times(80, "x") + "\033[?6n"), "\033[?1;80R");
  EXPECT_EQ(replies_to("\033[5;9r\033[?6h\n\033[6n"), "\033[2;1R");
  EXPECT_EQ(replies_to("\033[5n\033[c\033[>c\033[18t"), "\033[0n\033[?62;22c\033[>1;10;0c\033[8;24;80t");
  EXPECT_EQ(replies_to("\033[?7$p\033[4$p\033[?2026$p"), "\033[?7;1$y\033[4;2$y\033[?2026;0$y");
  EXPECT_EQ(replies_to("\033]10;?\a"), "\033]10;rgb:e5e5/e5e5/e5e5\a");
  EXPECT_EQ(replies_to("\033]11;?\033\\"), "\033]11;rgb:0000/0000/0000\033\\");
  EXPECT_EQ(replies_to("\033]4;67;?;256;?;255;?\a"),
            "\033]4;67;rgb:5f5f/8787/afaf\a\033]4;255;rgb:eeee/eeee/eeee\a");
}

TEST(ScreenReplies, NeverSendBackWhatAProgramWrote) {
  EXPECT_EQ(replies_to("\033]2;exit\a\033[21t\033]52;c;?\a\033P$qexit\033\\\033P+q6578\033\\\x05"), "");
}

TEST(ScreenReplies, ComeWithTheQuerysLastByte) {
  Screen screen({9, 3});
  for (const char* piece : {"a\r\n", "bc", "\033", "[6", "n"}) screen.feed(piece);
  EXPECT_EQ(screen.take_replies(), "\033[2;3R");
}

// A terminal that echoes shows each answer to the screen again.
TEST(ScreenReplies, AreNoQueriesThemselves) {
  const std::string answers =
      replies_to("\033[6n\033[5n\033[c\033[>c\033[18t\033[?7$p\033]10;?;?\a\033]4;1;?\a");
  EXPECT_EQ(replies_to(answers), "");
}

TEST(ScreenReplies, AreDroppedWholeWhenNobodyTakesThem) {
  const std::string answer = "\033[1;1R";
  EXPECT_EQ(replies_to(times(100'000, "\033[6n")), times(screen::Replies::max_bytes / answer.size(), answer));
}

TEST(ScreenScrollback, KeepsTheNewestLines) {
  const std::string output = numbered_lines(1, 30'000);
  for (const std::size_t chunk : {std::size_t{50}, std::size_t{4096}, output.size()}) {
    Screen screen({20, 3});
    for (std::size_t at = 0; at < output.size(); at += chunk) screen.feed(output.substr(at, chunk));
    EXPECT_TRUE(screen.scrollback_text() == numbered_lines(19'999, 29'998, "\n")) << chunk;
    EXPECT_EQ(screen.text(), "29999\n30000\n\n");
    screen.feed("\033[3J");
    EXPECT_EQ(screen.scrollback_text(), "");
  }
}

TEST(ScreenScrollback, AnEndlessLineIsCappedInBytes) {
  // A style for each cell, so that few cells make many bytes.
  screen::Row row;
  row.continues = true;
  for (int col = 0; col < 1000; ++col) row.write_ascii(col, "x", {.foreground = 1U + col % 2U});
  constexpr std::size_t row_bytes = 12'000;
  constexpr std::size_t most_rows = screen::Scrollback::max_bytes / row_bytes;
  screen::Scrollback scrollback;
  for (std::size_t count = 0; count < most_rows + 100; ++count)
    scrollback.push(row, 1000, Screen::scrollback_lines);
  const std::size_t rows = scrollback.text(1000).size() / 1001;
  EXPECT_LE(rows, most_rows);
  EXPECT_GE(rows, most_rows - 10);
}

TEST(ScreenScans, AgreeWithAPlainLoopAtEveryPlace) {
  const std::string lines = numbered_lines(1, 40);
  EXPECT_EQ(screen::plain_size(lines), lines.size());
  for (std::size_t at = 1; at < lines.size(); ++at) {
    const std::size_t whole = lines[at] == '\n' ? at - 1 : at;
    for (const std::string_view stop : {"", "\x1f", "\x7f", "\x80", "\t", "\rx", "x\n"}) {
      const std::size_t expected = whole + (whole == at && stop == "x\n" ? 1 : 0);
      const std::string rest = stop.empty() ? "" : lines;
      ASSERT_EQ(screen::plain_size(lines.substr(0, at).append(stop) + rest), expected) << at << stop;
    }
    const std::string start = lines.substr(0, at);
    const auto count = static_cast<std::size_t>(std::ranges::count(start, '\n'));
    ASSERT_EQ(screen::count_line_feeds(start), count);
    ASSERT_EQ(screen::find_line_feed(lines, count), lines.find('\n', at));
    ASSERT_EQ(screen::find_line_feed(start, count), at);
  }
}

TEST(ScreenRepaint, CarriesColoursAndAttributes) {
  EXPECT_TRUE(contains(repaint_after("\033[1;4;31;104mx"), "\033[0;1;4;31;104mx"));
  EXPECT_TRUE(contains(repaint_after("\033[38;5;200;48:2::1:2:3mx"), "\033[0;38;5;200;48;2;1;2;3mx"));
  EXPECT_TRUE(contains(repaint_after("\033[58;2;1;1;1;4:3mx"), "\033[0;4:3mx"));
  EXPECT_TRUE(contains(repaint_after("\033[1;44m\033[K"), "\033[0;44m\033[K"));
}

TEST(ScreenRepaint, SparesTheTabStopsOfAWiderWindow) {
  Screen other({10, 2});
  other.feed(repaint_after(""));
  other.resize({40, 2});
  other.feed("\t\t");
  EXPECT_EQ(other.cursor().col, 16);
}

Size small_size(model::Dice& dice) {
  const int cols = 2 + static_cast<int>(dice.below(20));
  return {cols, 1 + static_cast<int>(dice.below(6))};
}

std::string random_output(model::Dice& dice, int pieces) {
  std::string output;
  while (pieces-- > 0) output += piece_of_output(dice);
  return output;
}

TEST(ScreenAtRandom, AnyChunkingGivesTheSameScreen) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    model::Dice dice(seed);
    const Size size = small_size(dice);
    const std::string output = random_output(dice, 60);
    Screen whole(size);
    whole.feed(output);
    Screen cut(size);
    for (std::size_t at = 0, chunk = 0; at < output.size(); at += chunk) {
      chunk = 1 + dice.below(seed % 2 == 0 ? 1 : 50);
      seed % 3 == 0 ? cut.feed(output.substr(at, chunk)) : feed_and_draw(cut, output.substr(at, chunk));
    }
    ASSERT_EQ(cut.take_replies(), whole.take_replies()) << seed;
    // A taller, wider screen shows the scrollback's colours, and which of its rows are one line.
    for (const Size next : {size, Size{60, 40}}) {
      cut.resize(next);
      whole.resize(next);
      ASSERT_EQ(cut.scrollback_text() + appearance(cut), whole.scrollback_text() + appearance(whole)) << seed;
    }
  }
}

TEST(ScreenAtRandom, ARepaintedTerminalFollowsFurtherOutput) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    model::Dice dice(seed);
    const Size size = small_size(dice);
    std::string output = random_output(dice, 60);
    std::erase(output, 'b');  // A repaint does not carry what REP would repeat.
    const std::size_t cut = dice.below(output.size());
    Screen original(size);
    original.feed(output.substr(0, cut));
    Screen other(size);
    other.feed(random_output(dice, 20));
    // A repaint does not visit the alternate screen just to make it forget a saved cursor.
    if (!original.on_alternate_screen()) other.feed("\033[?47h\033[!p");
    other.feed("\033]unfinished");
    other.take_replies();
    const std::string scrollback = other.scrollback_text();

    other.feed(original.repaint());
    ASSERT_EQ(appearance(other), appearance(original)) << seed;
    ASSERT_EQ(other.take_replies(), "") << seed;
    ASSERT_EQ(other.scrollback_text(), scrollback) << seed;
    original.feed(output.substr(cut));
    other.feed(output.substr(cut));
    ASSERT_EQ(appearance(other), appearance(original)) << seed;
  }
}

}  // namespace
}  // namespace paddock::test
