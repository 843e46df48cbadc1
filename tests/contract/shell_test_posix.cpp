// Shell commands that break other tools, and commands that turn on their keeper.
#include <csignal>
#include <fstream>

#include "contract/contract.hpp"

namespace paddock::test {
namespace {

/// A script all of whose processes hold the witness, as descriptor 9.
Command witnessed(const Witness& witness, const std::string& script) {
  return {.script = "exec 9>\"$WITNESS\"; " + script, .env = {{"WITNESS", witness.path()}}};
}

/// Says "ready" from a process that is past its fork, so that a signal cannot fall between the two.
constexpr const char* ready_then_sleep = "sh -c 'echo ready >&9; exec sleep 60'";

CONTRACT_SUITE(Scripts, all_containments());

TEST_P(Scripts, CanExitWhileTheirRangeAndOutputGoOn) {
  Witness witness;
  Runtime runtime(options());
  auto range = start(runtime, witnessed(witness, "sleep 60 & echo sleeper $! >&9; echo hi"));
  const Status status = await(range, Event::exit);
  EXPECT_EQ(status.state, State::running);
  EXPECT_EQ(status.exit_code, 0);
  EXPECT_FALSE(status.output_ended);
  EXPECT_FALSE(status.confirmed_empty);
  EXPECT_TRUE(lists(status.processes, witness.await_number("sleeper")));

  const Status stopped = stop_and_await(range);
  EXPECT_TRUE(proven_empty(stopped, State::killed));
  EXPECT_EQ(stopped.exit_code, 0);
  EXPECT_EQ(range.output().bytes, "hi\n");
}

TEST_P(Scripts, CanEndTheirOutputAndRunOn) {
  Runtime runtime(options());
  auto range = start(runtime, {.script = "exec >&- 2>&-; sleep 60"});
  const Status status = await(range, Event::output_end);
  EXPECT_TRUE(status.output_ended);
  EXPECT_EQ(status.state, State::running);
  EXPECT_EQ(status.exit_code, std::nullopt);
}

TEST_P(Scripts, CompleteWithWhatALeftoverWroteLater) {
  EXPECT_EQ(output_of({.script = "echo up; (sleep 0.2; echo late) &"}), "up\nlate\n");
}

TEST_P(Scripts, CleanUpWhenStopped) {
  const TempFolder folder;
  Witness witness;
  Runtime runtime(options(endless_grace));
  auto command = witnessed(witness, std::string("touch lock; trap 'rm lock' EXIT; ") + ready_then_sleep);
  command.cwd = folder.path();
  auto range = start(runtime, command);
  witness.await("ready");
  ASSERT_TRUE(exists(folder.path() / "lock"));
  EXPECT_TRUE(proven_empty(stop_and_await(range), State::killed));
  EXPECT_FALSE(exists(folder.path() / "lock"));
}

TEST_P(Scripts, CanPrintAsTheyCleanUpAfterTheHostIsKilled) {
  Witness witness;
  Program app(
      host("exit", {"bash", "-c",
                    std::string("exec 9>\"$0\"; trap 'echo bye; echo cleaned >&9' TERM; ") + ready_then_sleep,
                    witness.path()}));
  witness.await("ready");
  app.kill();
  witness.await("cleaned");
  EXPECT_TRUE(witness.await_all_gone());
}

TEST_P(Scripts, AreAskedToEndInEveryGroupButNotAsTheyCleanUp) {
  Witness witness;
  Runtime runtime(options(endless_grace));
  // With job control, each command has a group of its own. The trap's outlasts the search for those.
  auto range =
      start(runtime, witnessed(witness, std::string("set -m; trap 'sleep 0.2 && echo cleaned; exit' TERM; ") +
                                            ready_then_sleep + " & wait"));
  witness.await("ready");
  EXPECT_TRUE(proven_empty(stop_and_await(range), State::killed));
  EXPECT_TRUE(contains(range.output().bytes, "cleaned\n"));
}

TEST_P(Scripts, AreContinuedSoThatTheyCanAnswerAStop) {
  Witness witness;
  Runtime runtime(options(endless_grace));
  auto range = start(runtime, witnessed(witness,
                                        "trap 'echo bye; exit' TERM; (kill -STOP $$; echo ready >&9); "
                                        "while :; do sleep 0.05; done 2>&-"));
  witness.await("ready");
  EXPECT_TRUE(proven_empty(stop_and_await(range), State::killed));
  EXPECT_TRUE(contains(range.output().bytes, "bye\n"));
}

TEST_P(Scripts, ThatDieBySignalDifferFromThoseThatExit) {
  Runtime runtime(options());
  auto signalled = start(runtime, {.script = "kill -KILL $$"});
  EXPECT_TRUE(proven_empty(await(signalled), State::completed));
  EXPECT_EQ(signalled.status().signal, SIGKILL);
  EXPECT_EQ(signalled.status().exit_code, std::nullopt);
  auto exited = start(runtime, {.script = "exit 137"});
  EXPECT_EQ(await(exited).exit_code, 137);
  EXPECT_EQ(exited.status().signal, std::nullopt);
}

TEST_P(Scripts, CanReopenTheirStreamsByName) {
  EXPECT_EQ(output_of({.script = "echo one; echo two >/dev/stderr; cat /dev/stdin", .input = "three\n"}),
            "one\ntwo\nthree\n");
}

TEST_P(Scripts, CanBeLongerThanAnArgument) {
  std::string document;
  while (document.size() < 300'000) document += "a line\twith $x and `y` and 'z'\n";
  EXPECT_TRUE(output_of({.script = "cat <<'END'\n" + document + "END\ncat", .input = "input"}) ==
              document + "input");
}

TEST_P(Scripts, WithoutPermissionToRunAreAnError) {
  const TempFolder folder;
  const auto path = folder.path() / "plain-file";
  std::ofstream(path) << "#!/bin/sh\n";
  const auto range = Runtime(options()).start({.argv = {path}});
  ASSERT_FALSE(range);
  EXPECT_EQ(range.error().code, ErrorCode::program_not_executable);
  EXPECT_TRUE(contains(range.error().message, "plain-file"));
}

TEST_P(Scripts, ThatSignalTheirOwnGroupHarmNobodyElse) {
  Witness witness;
  Runtime runtime(options());
  const auto neighbour = start(runtime, {.argv = child({"linger", witness.path()})});
  witness.await("ready");
  auto range = start(runtime, {.script = "trap 'kill 0' EXIT"});
  EXPECT_TRUE(proven_empty(await(range), State::completed));
  EXPECT_TRUE(witness.anyone_alive());
}

CONTRACT_SUITE(Keepers, all_containments());

TEST_P(Keepers, ShrugOffSignals) {
  EXPECT_EQ(output_of({.script = "for s in TERM INT HUP QUIT USR1 USR2 PIPE ALRM TSTP TTIN TTOU; do "
                                 "kill -$s $PPID; done; echo on"}),
            "on\n");
}

TEST_P(Keepers, ThatWereStoppedStillCarryOutAStop) {
  Witness witness;
  Runtime runtime(options());
  auto range = start(runtime, witnessed(witness, std::string("kill -STOP $PPID; ") + ready_then_sleep));
  witness.await("ready");
  EXPECT_TRUE(proven_empty(stop_and_await(range), State::killed));
  EXPECT_FALSE(witness.anyone_alive());
}

TEST_P(Keepers, ThatWereStoppedStillReportTheEnd) {
  EXPECT_EQ(output_of({.script = "kill -STOP $PPID; echo on"}), "on\n");
}

TEST_P(Keepers, ThatWereKilledFailTheWorkAndLeaveNothing) {
  Witness witness;
  Runtime runtime(options());
  auto range =
      start(runtime, witnessed(witness, std::string("echo keeper $PPID >&9; ") + ready_then_sleep + "; :"));
  witness.await("ready");
  const auto keeper = static_cast<pid_t>(witness.await_number("keeper"));
  ASSERT_GT(keeper, 1);
  ASSERT_EQ(kill(keeper, SIGKILL), 0);

  const Status status = await(range);
  EXPECT_EQ(status.state, State::failed);
  EXPECT_EQ(status.reason, "keeper lost");
  EXPECT_TRUE(witness.await_all_gone());
  if (GetParam() == Containment::subreaper || GetParam() == Containment::process_group) {
    EXPECT_FALSE(status.confirmed_empty);
    EXPECT_TRUE(contains(status.detail, "could not confirm the range is gone"));
  }
  auto next = start(runtime, {.script = "exit 3"});
  EXPECT_EQ(await(next).exit_code, 3);
}

TEST_P(Keepers, AreReusedOnlyWhenAskedAndNeverWithoutProof) {
  for (const bool reuse : {false, true}) {
    auto chosen = options();
    chosen.reuse_keepers = reuse;
    Runtime runtime(chosen);
    const auto keeper_of_next_command = [&] {
      auto range = start(runtime, {.script = "echo $PPID"});
      await(range);
      return std::stoll(range.output().bytes);
    };
    const auto first = keeper_of_next_command();
    EXPECT_EQ(keeper_of_next_command() == first, reuse && GetParam() != Containment::process_group);
  }
}

}  // namespace
}  // namespace paddock::test
