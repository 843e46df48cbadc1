#include "terminal/output_sorter.hpp"

#include <gtest/gtest.h>

namespace paddock::terminal {
namespace {

TEST(OutputSorter, KeepsABackgroundJobsLinesInOrderAroundAPrompt) {
  constexpr screen::Size size{80, 24};
  std::string output;
  Transcript transcript(size, [&](std::string_view text) { output += text; });
  OutputSorter sorter(transcript, [] { return true; });
  const auto prompt = [&](std::string_view before, std::string_view drawing, std::string_view after) {
    sorter.on_hooks_begin();
    sorter.on_prompt_due();
    sorter.on_output(before, {}, size);
    sorter.on_drawing(true);
    sorter.on_output(drawing, {}, size);
    sorter.on_prompt_ready(OutputSorter::Editor::untouched);
    sorter.on_output(after, {}, size);
    sorter.on_batch_end(OutputSorter::Editor::untouched);
    transcript.flush();
  };
  prompt("", "first\r\nready> ", "");
  prompt("one\r\n", "first\r\ntwo\r\nready> ", "three\r\n");
  EXPECT_EQ(output, "one\ntwo\nthree\n");
}

/// The output once a theme has erased the echo of `make` and repainted it, beside a background job.
std::string after_repaint(std::string_view repainted, std::string_view echo = "make\r") {
  constexpr screen::Size size{80, 24};
  std::string output;
  Transcript transcript(size, [&](std::string_view text) { output += text; });
  OutputSorter sorter(transcript, [] { return true; });
  sorter.on_prompt_due();
  sorter.on_prompt_ready(OutputSorter::Editor::untouched);
  sorter.on_typed("y\rmake\r");  // The first line answered an earlier program.
  sorter.on_output(std::string(echo) + "\x1b[J" + std::string(repainted), {}, size);
  sorter.on_command_start(OutputSorter::Echo::has_come);
  transcript.flush();
  return output;
}

TEST(OutputSorter, LeavesOutWhatAThemePaintsAroundACommand) {
  EXPECT_EQ(after_repaint("~/cmake> make\r\n"), "");
  EXPECT_EQ(after_repaint("~/cmake\r\nready> make\x1b[64Cmain\r\n"), "");
  EXPECT_EQ(after_repaint("~/src\r\n>make\r\n"), "");
  EXPECT_EQ(after_repaint("~/make\r\n> make\r\n"), "");
  EXPECT_EQ(after_repaint("on makefiles > make\r\n"), "");
  EXPECT_EQ(after_repaint("> make\x1b[60C~/cmake/build\r\n"), "");
}

TEST(OutputSorter, KeepsABackgroundJobsTextWhereverItMeetsARepaintedCommand) {
  EXPECT_EQ(after_repaint("> make\r\ntwo\r\n", "makeone\r\n\x1b[A"), "one\ntwo\n");
  EXPECT_EQ(after_repaint("> job\r\nmake\r\n"), "> job\n");
  EXPECT_EQ(after_repaint("> job\r\n make\r\n"), "> job\n");  // The space keeps it out of the history.
  EXPECT_EQ(after_repaint("> make50%\r\n"), "50%\n");
  EXPECT_EQ(after_repaint("> make  5%\r\n"), "  5%\n");
  EXPECT_EQ(after_repaint("> makejob makes\r\n\r\n"), "job makes\n");
  EXPECT_EQ(after_repaint("> make\r\nran cmake\r\n"), "ran cmake\n");
  EXPECT_EQ(after_repaint("> make\r\none\r\n\r\ntwo\r\n"), "one\n\ntwo\n");
  EXPECT_EQ(after_repaint("> makerunning cmake\r\n"), "running cmake\n");
}

TEST(OutputSorter, DoesNotTakeAJobsTextInALongLineForARightPrompt) {
  const std::string progress = " 45% " + std::string(75, '#');
  EXPECT_EQ(after_repaint("> make" + progress + "\r\nnext\r\n"), progress + "\nnext\n");
  EXPECT_EQ(after_repaint(std::string(68, '-') + "> make done\r\n"), " done\n");
  const std::string prompt = "via make 4.3 " + std::string(60, '-') + "> ";
  EXPECT_TRUE(after_repaint(prompt + "make50% done\r\n").ends_with("50% done\n"));
}

TEST(OutputSorter, CutsNoLetterOutOfAJobsLinesThatFollowTheEcho) {
  EXPECT_EQ(after_repaint("> make\r\n", "makeone\r\nerror: x\r\n"), "one\nerror: x\n");
  EXPECT_EQ(after_repaint("> make\r\n", "makeone\r\nmake: done\r\n"), "makeone\nmake: done\n");
  EXPECT_EQ(after_repaint("> make\r\n", "maone\r\nketwo\r\n"), "one\ntwo\n");
}

TEST(OutputSorter, KeepsBothOfTwoLinesThatMayBeTheRepaintedCommand) {
  EXPECT_EQ(after_repaint("> make: done\r\nmake\r\n"), "> make: done\nmake\n");
  EXPECT_EQ(after_repaint("> make\r\nrunning make\r\n"), "> make\nrunning make\n");
  EXPECT_EQ(after_repaint(">make\r\nrunning make\r\n"), ">make\nrunning make\n");
}

}  // namespace
}  // namespace paddock::terminal
