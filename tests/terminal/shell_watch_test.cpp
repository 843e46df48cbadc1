#include "terminal/shell_watch.hpp"

#include <gtest/gtest.h>

namespace paddock::test {
namespace {

using terminal::Mark;
using terminal::ShellWatch;
using Kind = Mark::Kind;

class Watches : public testing::Test {
 protected:
  Watches() { prompt(1, "0"); }

  void prompt(std::uint64_t number, std::string_view status, bool input_waiting = false) {
    const std::string token = "token" + std::to_string(++questions);
    watch.on_question({.number = questions}, token, input_waiting);
    watch.on_mark({Kind::command_ended, number, status});
    watch.on_mark({Kind::ready, number, token});
  }

  void run(std::uint64_t number) {
    watch.on_input("command\r");
    watch.on_mark({Kind::command_starts, number});
  }

  ShellWatch watch;
  std::uint64_t questions = 0;
};

TEST_F(Watches, AreIdleOnlyAtAPromptWithTheTokenAndNoInputSince) {
  EXPECT_EQ(watch.judge().activity, Activity::idle);
  run(1);
  prompt(2, "3", true);
  EXPECT_FALSE(watch.finished());
  watch.on_mark({Kind::command_starts, 2});
  prompt(3, "4");
  EXPECT_EQ(watch.judge().activity, Activity::idle);
  EXPECT_EQ(watch.exit_code(), 4);
  watch.on_input("e");
  EXPECT_EQ(watch.judge().activity, Activity::busy);
  EXPECT_EQ(watch.exit_code(), std::nullopt);
}

TEST_F(Watches, LetNoReplayedPromptFinishACommand) {
  run(1);
  prompt(1, "0");
  EXPECT_FALSE(watch.finished());
  EXPECT_EQ(watch.on_seen_reading(false), ShellWatch::Action::ignore);
  EXPECT_EQ(watch.on_prompt_overdue(), ShellWatch::Action::run_on);
  prompt(2, "7");
  EXPECT_TRUE(watch.finished());
  EXPECT_EQ(watch.exit_code(), 7);
}

TEST_F(Watches, CountLinesWhereTheShellHasNotAsked) {
  run(1);
  watch.on_input("typed ahead\r");
  watch.on_mark({Kind::command_ended, 2, "0"});
  watch.on_mark({Kind::ready, 2});
  EXPECT_FALSE(watch.finished());
  watch.on_mark({Kind::command_starts, 2});
  watch.on_mark({Kind::command_ended, 3, "1"});
  watch.on_mark({Kind::ready, 3});
  ASSERT_TRUE(watch.wants_a_look());
  watch.on_seen_reading(true);
  EXPECT_TRUE(watch.finished());
  EXPECT_EQ(watch.exit_code(), 1);
  EXPECT_EQ(watch.judge().activity, Activity::unknown);
}

TEST_F(Watches, GiveNoExitCodeThatMayBeAnothers) {
  watch.on_input("\r");
  prompt(1, "5");
  EXPECT_EQ(watch.exit_code(), std::nullopt);

  run(1);
  watch.on_mark({Kind::hooks_begin, 0, "0"});
  watch.on_interrupt();
  prompt(2, "130");
  EXPECT_TRUE(watch.finished());
  EXPECT_EQ(watch.exit_code(), std::nullopt);
}

}  // namespace
}  // namespace paddock::test
