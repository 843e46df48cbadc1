#include "work/condition.hpp"

#include <mutex>

#include "support/support.hpp"

namespace paddock::test {
namespace {

/// A condition that the test turns on and off.
struct Switch {
  Notifier flipped;
  std::optional<WaitEnd> why;

  work::ConditionPtr condition() {
    return work::when({&flipped}, [this] { return why; });
  }
  void set(std::optional<WaitEnd> reason) {
    why = reason;
    flipped.notify();
  }
};

class Conditions : public testing::Test {
 protected:
  void await(work::ConditionPtr condition) {
    wait.begin(std::move(condition), [this](WaitEnd why) { ends.push_back(why); });
  }

  Switch first;
  Switch second;
  Switch third;
  work::Wait wait;
  std::vector<WaitEnd> ends;
};

TEST_F(Conditions, AnyEndsOnceWithTheEarliestReasonInItsList) {
  await(work::any_of({nullptr, first.condition(), second.condition()}));
  EXPECT_TRUE(ends.empty());
  first.why = WaitEnd::matched;
  second.set(WaitEnd::quiet);
  first.set(WaitEnd::matched);
  EXPECT_EQ(ends, std::vector{WaitEnd::matched});
}

TEST_F(Conditions, AllNeedsItsPartsToHoldTogetherAndNests) {
  await(work::all_of({work::any_of({first.condition(), second.condition()}), third.condition()}));
  second.set(WaitEnd::input);
  second.set(std::nullopt);
  third.set(WaitEnd::finished);
  EXPECT_TRUE(ends.empty());
  first.set(WaitEnd::output);
  EXPECT_EQ(ends, std::vector{WaitEnd::output});
}

TEST_F(Conditions, AllOfNothingHoldsAndAnyOfNothingDoesNot) {
  await(work::any_of({}));
  EXPECT_TRUE(ends.empty());
  await(work::all_of({}));
  EXPECT_EQ(ends, std::vector{WaitEnd::finished});
}

TEST_F(Conditions, AWaitThatWasDroppedHearsNothing) {
  await(first.condition());
  wait = {};
  first.set(WaitEnd::finished);
  EXPECT_TRUE(ends.empty());
}

TEST_F(Conditions, TimeEndsAWaitNoEarlierThanItIsDue) {
  os::Loop loop;
  Delivery<WaitEnd> end;
  const auto began = Clock::now();
  {
    const std::lock_guard lock(loop);
    wait.begin(work::any_of({first.condition(), work::elapsed(loop, 30ms)}), end);
  }
  EXPECT_EQ(end.take(), WaitEnd::elapsed);
  EXPECT_GE(Clock::now() - began, 30ms);
  loop.stop();
}

}  // namespace
}  // namespace paddock::test
