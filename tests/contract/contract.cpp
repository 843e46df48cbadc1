#include "contract/contract.hpp"

#include <algorithm>

namespace paddock::test {

std::vector<Containment> sealed_containments() {
  auto containments = all_containments();
  std::erase(containments, Containment::process_group);
  return containments;
}

std::string test_name(const testing::TestParamInfo<Containment>& info) {
  std::string text(name(info.param));
  std::ranges::replace(text, '-', '_');
  return text;
}

Range start(Runtime& runtime, const Command& command, const RangeOptions& options) {
  auto range = runtime.start(command, options);
  if (!range) throw std::runtime_error("could not start: " + range.error().message);
  return std::move(*range);
}

Status await(Range& range, Event event) { return range.wait({.event = event, .timeout = patience}); }

Status stop_and_await(Range& range) {
  range.stop();
  return await(range);
}

testing::AssertionResult proven_empty(const Status& status, State expected) {
  if (status.state == expected && status.confirmed_empty && status.output_ended && status.processes.empty()) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "state " << name(status.state) << ", confirmed_empty "
                                     << status.confirmed_empty << ", output_ended " << status.output_ended
                                     << ", " << status.processes.size() << " processes, reason '"
                                     << status.reason << "', detail '" << status.detail << "'";
}

bool lists(const std::vector<Process>& processes, std::int64_t pid) {
  return std::ranges::find(processes, pid, &Process::pid) != processes.end();
}

void Contract::SetUp() {
  if (const auto reason = why_untestable(GetParam()); !reason.empty()) GTEST_SKIP() << reason;
}

Arguments Contract::host(const std::string& ending, Arguments command) {
  command.insert(command.begin(),
                 {built_program("paddock-test-host").string(), std::string(name(GetParam())), ending});
  return command;
}

std::string Contract::output_of(const Command& command) {
  Runtime runtime(options());
  auto range = start(runtime, command);
  const Status status = await(range);
  EXPECT_TRUE(proven_empty(status, State::completed));
  EXPECT_EQ(status.exit_code, 0) << range.output().bytes;
  return range.output().bytes;
}

}  // namespace paddock::test
