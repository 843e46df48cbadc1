#pragma once

#include <ostream>
#include <paddock/paddock.hpp>

#include "support/support.hpp"

namespace paddock {

// GoogleTest finds these by name.
inline void PrintTo(State state, std::ostream* out) { *out << name(state); }
inline void PrintTo(Containment containment, std::ostream* out) { *out << name(containment); }

}  // namespace paddock

namespace paddock::test {

/// For a test that sits through the grace period.
inline constexpr Duration short_grace = 100ms;
/// For a test that must end without it: far beyond our patience.
inline constexpr Duration endless_grace = 10min;

/// The containments that this system has.
std::vector<Containment> all_containments();
/// Those from which nothing escapes.
std::vector<Containment> sealed_containments();
/// POSIX: whether `process-group` can mark its members on this system.
bool has_marks();
/// Empty if this run was given what the containment needs.
std::string why_untestable(Containment containment);
/// `process_group`: GoogleTest allows no hyphen.
std::string test_name(const testing::TestParamInfo<Containment>& info);

/// Throws if the command cannot start.
Range start(Runtime& runtime, const Command& command, const RangeOptions& options = {});
/// The status at that event, or once our patience is over.
Status await(Range& range, Event event = Event::settled);
Status stop_and_await(Range& range);
testing::AssertionResult proven_empty(const Status& status, State expected);
bool lists(const std::vector<Process>& processes, std::int64_t pid);

/// What holds for a range under the containment that is the test's parameter.
class Contract : public testing::TestWithParam<Containment> {
 protected:
  void SetUp() override;

  [[nodiscard]] static RuntimeOptions options(Duration grace = short_grace) {
    return {.grace = grace, .containment = GetParam()};
  }
  /// The command line of a `paddock-test-host` that runs `command`.
  [[nodiscard]] static Arguments host(const std::string& ending, Arguments command);
  /// Runs a command that must succeed.
  static std::string output_of(const Command& command);
};

}  // namespace paddock::test

/// Declares a suite of `TEST_P`s, to run once for each of the containments.
#define CONTRACT_SUITE(suite, containments) \
  class suite : public Contract {};         \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(containments), test_name)
