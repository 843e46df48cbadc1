// Terminals on a pseudoconsole. Wine cannot resize one, and a typed Ctrl-C ends its whole console, so that a
// test of either would prove nothing there.
#include "contract/contract.hpp"
#include "jobs/jobs.hpp"
#include "os/system/windows.hpp"

namespace paddock::test {
namespace {

/// A terminal whose program answers each line.
struct Conversation {
  explicit Conversation(RuntimeOptions options)
      : app(std::move(options)),
        terminal(must(app.runtime.open_terminal("me", {.argv = child({"converse", witness.path()})},
                                                {.cols = 60, .rows = 20, .wait = 0ms}))
                     .terminal) {}

  testing::AssertionResult shows(std::string_view text) const {
    const auto deadline = Clock::now() + patience;
    for (std::uint64_t seen = 0;;) {
      const Frame frame = terminal.frame(seen, patience);
      seen = frame.number;
      auto found = contains(terminal.read(View::scrollback).output.text, text);
      if (found || frame.last || Clock::now() > deadline) return found;
    }
  }

  void submit(const std::string& line) const { must(terminal.send({.text = line}, {})); }

  Witness witness;
  App app;
  Terminal terminal;
};

CONTRACT_SUITE(Terminals, all_containments());

TEST_P(Terminals, HaveTheirSizeAndTakeText) {
  const Conversation talk(options());
  ASSERT_TRUE(talk.shows("size=60x20"));
  talk.submit("größe");
  EXPECT_TRUE(talk.shows("<größe>"));
  EXPECT_EQ(talk.terminal.info().activity, Activity::unknown);
}

TEST_P(Terminals, KeepTheLastOutputAndRefuseInputAfterExit) {
  const Conversation talk(options());
  talk.submit("count");
  const TerminalReply reply = talk.terminal.read(View::unread, {.wait = patience, .until = {"never"}});
  EXPECT_EQ(reply.wait, WaitEnd::exited);
  EXPECT_EQ(reply.exit_code, 5);
  EXPECT_TRUE(contains(talk.terminal.read(View::screen).output.text, "n199\nn200"));
  EXPECT_EQ(refusal(talk.terminal.send({.text = "more"})).code, ErrorCode::refused);
}

TEST_P(Terminals, KillAllButTheirProgramAndRefuseOtherSignals) {
  Conversation talk(options());
  for (const auto signal : {TerminalSignal::suspend, TerminalSignal::hangup, TerminalSignal::kill}) {
    EXPECT_EQ(refusal(talk.terminal.signal(signal)).code, ErrorCode::refused);
  }
  talk.submit("spawn");
  const auto escapee = talk.witness.await_number("escaped");
  EXPECT_TRUE(lists(talk.terminal.processes(), escapee));
  const os::Handle process = os::open_pid(escapee);
  must(talk.terminal.signal(TerminalSignal::terminate));
  EXPECT_EQ(WaitForSingleObject(os::raw(process), static_cast<DWORD>(patience.count())), WAIT_OBJECT_0);
  talk.submit("alive");
  EXPECT_TRUE(talk.shows("<alive>"));
}

TEST_P(Terminals, AreHungUpBeforeTheyAreKilled) {
  Conversation talk(options(patience));
  ASSERT_TRUE(talk.shows("size="));
  const auto asked = Clock::now();
  EXPECT_EQ(talk.terminal.close().state, TerminalState::closed);
  EXPECT_LT(Clock::now() - asked, patience);
  EXPECT_FALSE(talk.witness.anyone_alive());
}

TEST_P(Terminals, CloseThroughAFloodAndEndTheWholeRange) {
  Conversation talk(options());
  talk.submit("spawn");
  talk.witness.await("escaped");
  talk.submit("flood");
  ASSERT_TRUE(talk.shows("flooding"));
  EXPECT_EQ(talk.terminal.close().state, TerminalState::closed);
  EXPECT_FALSE(talk.witness.anyone_alive());
}

}  // namespace
}  // namespace paddock::test
