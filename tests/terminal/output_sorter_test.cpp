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

TEST(OutputSorter, KeepsABackgroundJobsLineWhereverItMeetsARepaintedCommand) {
  constexpr screen::Size size{80, 24};
  const auto sorted = [&](std::string_view repainted) {
    std::string output;
    Transcript transcript(size, [&](std::string_view text) { output += text; });
    OutputSorter sorter(transcript, [] { return true; });
    sorter.on_prompt_due();
    sorter.on_prompt_ready(OutputSorter::Editor::untouched);
    sorter.on_typed("y\rmake\r");
    sorter.on_output("make\r\x1b[J" + std::string(repainted), {}, size);
    sorter.on_command_start(OutputSorter::Echo::has_come);
    transcript.flush();
    return output;
  };
  EXPECT_EQ(sorted("~/cmake> make\r\n"), "");
  EXPECT_EQ(sorted("~/src\r\nready> make      12:00\r\n"), "");
  EXPECT_EQ(sorted("~/cmake> make      12:00\r\n"), "");
  EXPECT_EQ(sorted("> make: done\r\nmake\r\n"), "> make: done\n");
  EXPECT_EQ(sorted("> make50%\r\n"), "50%\n");
  EXPECT_EQ(sorted("> job\r\nmake\r\n"), "> job\n");
  EXPECT_EQ(sorted("> makejob makes\r\n\r\n"), "job makes\n");
  EXPECT_EQ(sorted("> make\r\njob\r\n"), "job\n");
}

}  // namespace
}  // namespace paddock::terminal
