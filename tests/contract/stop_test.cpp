// Stops, deadlines and shutdown, as they work on every system.
#include <list>

#include "contract/contract.hpp"

namespace paddock::test {
namespace {

Range start_and_await_ready(Runtime& runtime, const std::string& role, Witness& witness) {
  auto range = start(runtime, {.argv = child({role, witness.path()})});
  witness.await("ready");
  return range;
}

CONTRACT_SUITE(Stops, all_containments());

TEST_P(Stops, EndAsSoonAsTheRangeIsEmpty) {
  Witness witness;
  Runtime runtime(options(endless_grace));
  auto range = start_and_await_ready(runtime, "linger", witness);
  EXPECT_TRUE(lists(range.processes(), range.pid()));
  const Status status = stop_and_await(range);
  EXPECT_TRUE(proven_empty(status, State::killed));
  EXPECT_EQ(status.reason, "stopped");
  EXPECT_FALSE(witness.anyone_alive());
  EXPECT_TRUE(range.processes().empty());
}

TEST_P(Stops, KillOnlyAfterTheGracePeriod) {
  Witness witness;
  Runtime runtime(options(300ms));
  auto range = start_and_await_ready(runtime, "stubborn", witness);
  const auto asked = Clock::now();
  EXPECT_TRUE(proven_empty(stop_and_await(range), State::killed));
  EXPECT_GE(Clock::now() - asked, 290ms);
  EXPECT_FALSE(witness.anyone_alive());
}

TEST_P(Stops, AreOnlyRequestsUntilTheRangeIsEmpty) {
  Witness witness;
  Runtime runtime(options(endless_grace));
  auto range = start_and_await_ready(runtime, "stubborn", witness);
  range.stop();
  const Status status = range.wait({.timeout = 50ms});
  EXPECT_EQ(status.state, State::stopping);
  EXPECT_FALSE(status.confirmed_empty);
  EXPECT_TRUE(witness.anyone_alive());
}

TEST_P(Stops, JoinTheFirst) {
  Witness witness;
  Runtime runtime(options());
  auto range = start_and_await_ready(runtime, "stubborn", witness);
  range.stop("first");
  range.stop("second");
  EXPECT_TRUE(proven_empty(await(range), State::killed));
  range.stop("third");
  EXPECT_EQ(await(range).reason, "first");
}

TEST_P(Stops, LeaveFinishedWorkAsItWas) {
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"exit", "5"})});
  await(range);
  const Status status = stop_and_await(range);
  EXPECT_TRUE(proven_empty(status, State::completed));
  EXPECT_EQ(status.exit_code, 5);
  EXPECT_EQ(status.reason, "");
}

TEST_P(Stops, SpareOtherRanges) {
  Witness doomed;
  Witness spared;
  Runtime runtime(options());
  auto first = start_and_await_ready(runtime, "stubborn", doomed);
  const auto second = start_and_await_ready(runtime, "linger", spared);
  EXPECT_TRUE(proven_empty(stop_and_await(first), State::killed));
  EXPECT_TRUE(spared.anyone_alive());
  EXPECT_EQ(second.status().state, State::running);
}

TEST_P(Stops, FollowTheEndOfTheHandle) {
  Witness witness;
  Runtime runtime(options());
  start_and_await_ready(runtime, "stubborn", witness);
  EXPECT_TRUE(witness.await_all_gone());
}

TEST_P(Stops, FollowTheDeadline) {
  Witness witness;
  Runtime runtime(options());
  const auto started = Clock::now();
  auto range = start(runtime, {.argv = child({"linger", witness.path()}), .timeout = 100ms});
  const Status status = await(range);
  EXPECT_GE(Clock::now() - started, 100ms);
  EXPECT_TRUE(proven_empty(status, State::killed));
  EXPECT_EQ(status.reason, "timeout");
}

TEST_P(Stops, AtShutdownShareOneShortWait) {
  std::list<Witness> witnesses(8);
  std::vector<Range> ranges;
  constexpr auto grace = 2s;
  Runtime runtime(options(grace));
  for (auto& witness : witnesses) ranges.push_back(start_and_await_ready(runtime, "stubborn", witness));

  const auto asked = Clock::now();
  runtime.shutdown();
  EXPECT_LT(Clock::now() - asked, 2s) << "one wait of 500 ms for each range would take 4 s";
  for (auto& witness : witnesses) {
    EXPECT_TRUE(witness.await_all_gone());
    EXPECT_GE(Clock::now() - asked, grace - 10ms) << "the keepers give the rest of the grace period";
  }

  const auto late = runtime.start({.argv = child({"exit", "0"})});
  ASSERT_FALSE(late);
  EXPECT_EQ(late.error().code, ErrorCode::shut_down);
}

TEST_P(Stops, LeaveAHandleUsableAfterItsRuntime) {
  Witness witness;
  auto runtime = std::make_unique<Runtime>(options());
  auto range = start_and_await_ready(*runtime, "linger", witness);
  runtime.reset();
  EXPECT_TRUE(witness.await_all_gone());
  range.stop();
  EXPECT_NE(range.wait().state, State::running);
  EXPECT_TRUE(range.processes().empty());
  EXPECT_EQ(range.output().bytes, "");
}

}  // namespace
}  // namespace paddock::test
