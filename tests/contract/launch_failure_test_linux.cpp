// Fails each system call of a launch in turn: in the host, in the keeper, and in the child before its exec.
#include <set>

#include "contract/contract_linux.hpp"
#include "contract/fault_injector_linux.hpp"

namespace paddock::test {
namespace {

using Starter = Result<Range> (*)(Runtime&, const Command&);

Result<Range> start_blocking(Runtime& runtime, const Command& command) { return runtime.start(command); }

Result<Range> start_by_callback(Runtime& runtime, const Command& command) {
  Delivery<Result<Range>> started;
  runtime.start(command, {}, started);
  return started.take();
}

/// Whatever becomes of the launch, it must end, and the runtime must work afterwards.
void launch_then_recover(Runtime& runtime, Starter starter, Witness& witness, const FaultWindow& with_fault) {
  const Command command{.argv = child({"linger", witness.path()}), .cwd = "/", .input = "text"};
  std::optional<Result<Range>> range;
  with_fault([&] { range = starter(runtime, command); });
  if (*range) {
    // The failure may have hit a keeper just after it reported the start, and then the command may be killed.
    if ((*range)->status().state == State::running) {
      EXPECT_TRUE(stop_and_await(**range).settled());
    }
  } else {
    EXPECT_NE(range->error().message, "");
  }
  EXPECT_TRUE(witness.await_all_gone());
  auto next = start(runtime, {.argv = {"true"}});
  EXPECT_TRUE(proven_empty(await(next), State::completed));
}

/// False if the launch makes no such call.
bool fail_one_step(const std::string& call, int nth, const RuntimeOptions& options, Starter starter) {
  SCOPED_TRACE(call + " number " + std::to_string(nth));
  const auto descriptors = open_descriptors();
  const auto cgroups = cgroups_made();
  FaultReport report;
  {
    Witness witness;
    report =
        run_with_fault(call, nth, built_program("paddock-test-child"), [&](const FaultWindow& with_fault) {
          Runtime runtime(options);
          launch_then_recover(runtime, starter, witness, with_fault);
        });
  }
  EXPECT_LE(report.program_runs, 1U);
  EXPECT_TRUE(report.all_ended);
  EXPECT_FALSE(has_children());
  EXPECT_EQ(open_descriptors(), descriptors);
  EXPECT_EQ(cgroups_made(), cgroups);
  return report.injected;
}

/// Each call is counted by itself, since host and keeper make theirs in no fixed order.
void fail_each_step(const RuntimeOptions& options, Starter starter = start_blocking) {
  std::set<std::string> failed_calls;
  for (const auto& call : fallible_call_names()) {
    for (int nth = 1; fail_one_step(call, nth, options, starter); ++nth) {
      failed_calls.insert(call);
      if (testing::Test::HasFailure()) return;
    }
  }
  // The injection reached the host, the keeper and the child.
  for (const char* call : {"socketpair", "recvmsg", "setsid", "execve"})
    EXPECT_EQ(failed_calls.count(call), 1U) << call;
}

CONTRACT_SUITE(FailedLaunches, all_containments());

TEST_P(FailedLaunches, NeverRunTheCommandTwiceAndLeakNothing) { fail_each_step(options()); }

CONTRACT_SUITE(FailedLaunchesThatMayFallBack, std::vector{Containment::cgroup});

TEST_P(FailedLaunchesThatMayFallBack, NeverRunTheCommandTwiceAndLeakNothing) {
  fail_each_step({.grace = short_grace, .reuse_keepers = true});
}

CONTRACT_SUITE(FailedLaunchesByCallback, std::vector{Containment::subreaper});

TEST_P(FailedLaunchesByCallback, AlwaysCallBack) { fail_each_step(options(), start_by_callback); }

}  // namespace
}  // namespace paddock::test
