#include "lifecycle/lifecycle.hpp"

#include <gtest/gtest.h>

#include <array>
#include <functional>

namespace paddock::test {
namespace {

using Action = Lifecycle::Action;
using Step = Lifecycle::Event;

constexpr std::array every_event{Step::started,         Step::start_failed,  Step::stop_requested,
                                 Step::stop_overridden, Step::proof_overdue, Step::ended,
                                 Step::ended_by_stop,   Step::lost};

Status status_of(const Lifecycle& lifecycle) {
  Status status;
  lifecycle.describe(status);
  return status;
}

Lifecycle running() {
  Lifecycle lifecycle;
  lifecycle.on(Step::started);
  return lifecycle;
}

/// Checks every transition of every sequence of that many events.
void walk(const Lifecycle& from, int depth,
          const std::function<void(const Lifecycle& before, Step, const Lifecycle& after)>& check) {
  for (const Step event : every_event) {
    Lifecycle next = from;
    next.on(event, {StopCause::request, "reason " + std::to_string(depth), "detail", Proof::kernel});
    check(from, event, next);
    if (depth > 1) walk(next, depth - 1, check);
  }
}

TEST(LifecycleTable, KeepsItsInvariantsOverEverySequenceOfEvents) {
  walk({}, 5, [](const Lifecycle& before, Step event, const Lifecycle& after) {
    const Status status = status_of(after);
    ASSERT_EQ(status.settled(), after.settled());
    ASSERT_EQ(status.confirmed_empty, after.settled()) << "proof comes with the end, and never before";
    if (before.settled()) {
      ASSERT_EQ(after.state(), before.state()) << "the first settlement stands";
      ASSERT_EQ(after.reason(), before.reason());
    } else if (event == Step::ended || event == Step::ended_by_stop || event == Step::lost) {
      ASSERT_TRUE(after.settled());
    } else if (event != Step::start_failed) {
      ASSERT_FALSE(after.settled()) << "no request or doubt ends work";
    }
    if (before.state() == State::stopping) {
      ASSERT_NE(after.state(), State::running);
    }
  });
}

TEST(LifecycleTable, AStopDuringTheStartOutlastsIt) {
  Lifecycle lifecycle;
  EXPECT_EQ(lifecycle.stop(StopCause::timeout), Action::begin_stop);
  Lifecycle never_ran = lifecycle;
  EXPECT_EQ(lifecycle.on(Step::started), Action::ignore);
  EXPECT_EQ(lifecycle.phase(), Phase::stopping);
  never_ran.on(Step::start_failed, {.reason = "could not start"});
  EXPECT_EQ(never_ran.state(), State::killed);
  EXPECT_EQ(never_ran.reason(), "timeout");
}

TEST(LifecycleTable, ASecondStopJoinsTheFirstUnlessItIsAnArchive) {
  Lifecycle lifecycle = running();
  lifecycle.stop(StopCause::request, "enough");
  EXPECT_EQ(lifecycle.stop(StopCause::timeout), Action::join_stop);
  EXPECT_EQ(lifecycle.reason(), "enough");
  EXPECT_EQ(lifecycle.stop(StopCause::archive), Action::begin_stop);
  EXPECT_EQ(lifecycle.stop(StopCause::archive), Action::join_stop);
  lifecycle.on(Step::ended_by_stop, {.proof = Proof::observed});
  EXPECT_EQ(lifecycle.reason(), "session archived");
  EXPECT_EQ(lifecycle.proof(), Proof::observed);
}

TEST(LifecycleTable, AnUnconfirmedStopIsAtRestAndCanStillEnd) {
  Lifecycle lifecycle = running();
  EXPECT_EQ(lifecycle.on(Step::proof_overdue), Action::ignore);
  lifecycle.stop(StopCause::request);
  lifecycle.on(Step::proof_overdue, {.detail = "no permission"});
  EXPECT_TRUE(lifecycle.at_rest());
  EXPECT_EQ(status_of(lifecycle).state, State::stopping);
  EXPECT_EQ(status_of(lifecycle).detail, "no permission");
  lifecycle.on(Step::ended_by_stop, {.proof = Proof::kernel});
  EXPECT_EQ(lifecycle.state(), State::killed);
  EXPECT_EQ(status_of(lifecycle).detail, "");
}

TEST(LifecycleTable, WorkThatEndedBeforeTheStopReachedItIsCompleted) {
  Lifecycle lifecycle = running();
  lifecycle.stop(StopCause::timeout);
  lifecycle.on(Step::ended, {.proof = Proof::kernel});
  EXPECT_EQ(lifecycle.state(), State::completed);
  EXPECT_EQ(lifecycle.cause(), std::nullopt);
}

}  // namespace
}  // namespace paddock::test
