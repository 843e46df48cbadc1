// What only the library shows of terminals, and what needs an ordinary user.

#include <thread>

#include "jobs/jobs.hpp"
#include "terminal/marks.hpp"
#include "terminal/repainted.hpp"

namespace paddock::test {
namespace {

class Terminals : public testing::Test {
 protected:
  Terminal open(Arguments argv) {
    return must(runtime->open_terminal("a", {.argv = std::move(argv)})).terminal;
  }

  TempFolder state;
  std::optional<Runtime> runtime{std::in_place, RuntimeOptions{.grace = 100ms, .state_folder = state.path()}};
};

TEST(RepaintedOutput, KeepsTheBlankLinesAndSpacesThatTheCursorPassedOver) {
  screen::Screen screen({.cols = 20, .rows = 5});
  EXPECT_EQ(terminal::feed_repainted(screen, "\x1b[Hbanner\x1b[3;1Ha\x1b[3X\x1b[3Cb\r\nc\x1b[5;3Hd\x1b[H"),
            "banner\n\na\x1b[3X   b\r\nc\n  d");
  EXPECT_EQ(screen.text(), "banner\n\na   b\nc\n  d\n");
}

TEST(Marks, AreFoundWhereverTheOutputIsCutAndOnlyWithTheirNonce) {
  const std::string foreign = "\x1b]7770;other;E;1\a";
  const std::string output = "a\x1b[1m\x1b]7770;n;E;;7\a" + foreign + "\x1b]7770;n;S\ab\x1b";
  for (std::size_t size = 1; size <= output.size(); ++size) {
    std::string seen;
    const auto note = [&](terminal::Mark mark) {
      seen += "<" + (static_cast<char>(mark.kind) + std::string(mark.value)) + ">";
    };
    terminal::MarkScanner scanner("n", {[&](std::string_view piece) { seen += piece; }, note});
    for (std::size_t at = 0; at < output.size(); at += size) scanner.feed(output.substr(at, size));
    scanner.finish();
    EXPECT_EQ(seen, "a\x1b[1m<E7>" + foreign + "<S>b\x1b") << size;
  }
}

TEST_F(Terminals, ShowAPersonsKeystrokesInFramesAndAreBusyWithThem) {
  const Terminal shell = open({"bash", "--norc"});
  ASSERT_EQ(shell.info().activity, Activity::idle);
  Frame frame = shell.frame(0);
  EXPECT_EQ(shell.frame(frame.number, 0ms).number, frame.number);

  must(shell.type("echo $((6*7))"));
  EXPECT_EQ(shell.info().activity, Activity::busy);
  must(shell.type("\r"));
  EXPECT_EQ(shell.read(View::unread, {.wait = patience, .until = {"never"}}).output.text, "42\n");
  frame = shell.frame(frame.number, patience);
  EXPECT_TRUE(contains(frame.repaint, "42"));
  EXPECT_FALSE(frame.last);

  shell.close();
  EXPECT_TRUE(shell.frame(frame.number, patience).last);
  EXPECT_EQ(refusal(shell.type("x")).code, ErrorCode::refused);
}

TEST_F(Terminals, GoQuietOnlyWhereNothingBetterCanBeSeen) {
  // PR_SET_DUMPABLE hides a process as set-user-id does.
  const std::string hidden = "import ctypes; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0); input(6*7); input()";
  const Terminal alone = open({"python3", "-c", hidden});
  const TerminalReply quiet = alone.read(View::unread, {.wait = patience});
  EXPECT_EQ(quiet.wait, WaitEnd::quiet);
  EXPECT_EQ(quiet.waiting_for_input, std::nullopt);

  const Terminal shell = open({"bash", "--norc"});
  must(shell.send({.text = "python3 -c '" + hidden + "'"}, {.wait = patience, .until = {"42"}}));
  EXPECT_EQ(shell.read(View::unread, {.wait = 700ms}).wait, WaitEnd::elapsed);
  EXPECT_EQ(must(shell.send({.text = "", .keys = {"Enter"}})).activity, Activity::idle);
}

TEST_F(Terminals, KeepTheDefaultWaitWhenOtherOptionsAreGiven) {
  const Terminal shell = open({"bash", "--norc"});
  const auto reply = must(shell.send({.text = "sleep 0.2; echo $((6*7)); sleep 60"}, {.until = {"42"}}));
  EXPECT_EQ(reply.wait, WaitEnd::matched);
}

TEST_F(Terminals, RefuseAScriptAndAWrongSize) {
  EXPECT_EQ(refusal(runtime->open_terminal("a", {.script = "true"})).code, ErrorCode::invalid_argument);
  EXPECT_EQ(refusal(runtime->open_terminal("a", {.argv = {"cat"}}, {.cols = 1})).code,
            ErrorCode::limit_reached);
  EXPECT_EQ(refusal(open({"cat"}).resize(80, 1001)).code, ErrorCode::limit_reached);
}

TEST_F(Terminals, ServeSeveralThreadsAndOutliveTheirRuntime) {
  const Terminal shell = open({"bash", "--norc"});
  std::thread viewer([&] {
    for (Frame frame; !frame.last;) {
      frame = shell.frame(frame.number, patience);
      std::ignore = shell.info();
    }
  });
  for (int round = 0; round < 50; ++round) {
    const auto reply = shell.send({.text = "echo " + std::to_string(round)});
    EXPECT_EQ(reply ? reply->output.text : reply.error().message, std::to_string(round) + "\n");
  }
  runtime.reset();
  viewer.join();
  EXPECT_EQ(shell.read().state, TerminalState::exited);
  EXPECT_FALSE(shell.send({.text = "true"}));
}

}  // namespace
}  // namespace paddock::test
