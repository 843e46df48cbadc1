// Commands that an owner runs: when they become jobs, and what places, cancellation and archives do to them.
#include <algorithm>

#include "jobs/jobs.hpp"

namespace paddock::test {
namespace {

Command lingering(const Witness& witness) { return {.argv = child({"linger", witness.path()})}; }

std::vector<Job> take_all_places(App& app) {
  std::vector<Job> jobs;
  while (jobs.size() < 10) jobs.push_back(app.start());
  return jobs;
}

TEST(Commands, ThatEndInTimeNeverBecomeJobs) {
  App app;
  const JobReply reply = must(app.runtime.run("me", {.argv = child({"count", "2"})}));
  EXPECT_EQ(reply.id, "");
  EXPECT_EQ(outcome(reply), "completed");
  EXPECT_EQ(reply.output.text, "1\n2\n");
  EXPECT_EQ(reply.wait, WaitEnd::finished);
  EXPECT_TRUE(app.runtime.jobs().empty());
}

TEST(Commands, ThatOutlastTheirWaitBecomeJobs) {
  Witness witness;
  App app;
  const JobReply reply = must(app.runtime.run("me", lingering(witness), {.wait = 1ms, .label = "a\nb"}));
  EXPECT_EQ(reply.id, "bash-1");
  EXPECT_EQ(reply.label, "a\\nb");
  EXPECT_EQ(reply.wait, WaitEnd::elapsed);
  witness.await("ready");
  const Job job = must(app.runtime.job("me", reply.id));
  EXPECT_FALSE(job.processes().empty());
  EXPECT_EQ(refusal(job.append("forged")).code, ErrorCode::refused);
  EXPECT_EQ(refusal(job.settle(State::completed)).code, ErrorCode::refused);
  job.stop();
  EXPECT_EQ(outcome(job.wait(patience)), "killed (stopped)");
  EXPECT_FALSE(witness.anyone_alive());
  EXPECT_TRUE(job.processes().empty());
}

TEST(Commands, InTheBackgroundKeepTheirTimeout) {
  const Witness witness;
  App app;
  Command command = lingering(witness);
  command.timeout = 50ms;
  const JobReply reply = must(app.runtime.run("me", command, {.background = true}));
  EXPECT_EQ(outcome(must(app.runtime.job(reply.id)).wait(patience)), "killed (timeout)");
}

TEST(Commands, WhoseOutputDidNotFitAreKeptWithoutAPlace) {
  App app;
  take_all_places(app);
  const std::string input = "start" + std::string(50'000, '.') + "end";
  const JobReply reply = must(app.runtime.run("me", {.argv = child({"cat"}), .input = input}));
  EXPECT_EQ(outcome(reply), "completed");
  ASSERT_TRUE(reply.output.skipped);
  const auto from = reply.output.skipped->from;
  const Job job = must(app.runtime.job("me", reply.id));
  EXPECT_TRUE(job.read({.offset = from, .max_bytes = input.size()}).output.text == input.substr(from));
}

TEST(Commands, ThatCannotStartTakeNoIdAndNoPlace) {
  App app({.max_jobs = 1});
  const RunOptions background{.background = true};
  EXPECT_EQ(refusal(app.runtime.run("me", {.argv = {"no-such-program"}}, background)).code,
            ErrorCode::program_not_found);
  EXPECT_TRUE(app.runtime.jobs().empty());
  EXPECT_EQ(must(app.runtime.run("me", {.argv = child({"exit", "0"})}, background)).id, "bash-1");
}

TEST(Commands, StartedAtOnceGetTenPlacesAndNoMore) {
  Witness witness;
  const TempFolder state;
  Runtime runtime({.grace = 100ms, .state_folder = state.path()});
  std::vector<Delivery<Result<JobReply>>> replies(14);
  for (const auto& reply : replies) runtime.run("me", lingering(witness), {.background = true}, reply);
  for (std::size_t i = 0; i < replies.size(); ++i) {
    const auto reply = replies[i].take();
    EXPECT_EQ(reply.has_value(), i < 10);
    EXPECT_TRUE(reply || reply.error().message.starts_with(limit_message));
  }
  EXPECT_EQ(runtime.archive("me").size(), 10U);
  EXPECT_FALSE(witness.anyone_alive());
}

TEST(Commands, WithNoPlaceFreeOutlastTheirWaitToFinish) {
  App app;
  take_all_places(app);
  const JobReply reply = must(app.runtime.run("me", {.argv = child({"exit", "3"})}, {.wait = 0ms}));
  EXPECT_EQ(reply.id, "");
  EXPECT_EQ(outcome(reply), "completed");
  EXPECT_EQ(reply.status.exit_code, 3);
}

TEST(Commands, WithNoPlaceFreeAreStoppedAfterTheLongestWait) {
  Witness witness;
  App app({.grace = 100ms, .max_wait = 200ms});
  take_all_places(app);
  const auto called = Clock::now();
  const JobReply reply = must(app.runtime.run("me", lingering(witness), {.wait = 0ms}));
  EXPECT_GE(Clock::now() - called, 199ms);
  EXPECT_EQ(outcome(reply), "killed (job limit)");
  EXPECT_TRUE(reply.status.detail.starts_with(limit_message)) << reply.status.detail;
  EXPECT_FALSE(witness.anyone_alive());
  EXPECT_EQ(app.runtime.jobs("me").size(), 10U);
}

TEST(Cancelling, StopsAForegroundCommandAndNothingElse) {
  Witness foreground;
  Witness background;
  App app;
  const auto never = [](const auto&) { ADD_FAILURE() << "a cancelled call was answered"; };
  const Pending spared =
      app.runtime.run("me", lingering(background), {.background = true, .wait = 1min}, never);
  const Pending stopped = app.runtime.run("me", lingering(foreground), {.wait = 1min}, never);
  background.await("ready");
  foreground.await("ready");
  EXPECT_TRUE(spared.cancel());
  EXPECT_TRUE(stopped.cancel());
  EXPECT_TRUE(foreground.await_all_gone());
  const std::vector<Job> jobs = app.runtime.jobs("me");
  ASSERT_EQ(jobs.size(), 1U);
  EXPECT_TRUE(jobs[0].read({.wait = 1min}, never).cancel());
  EXPECT_TRUE(jobs[0].wait(1min, never).cancel());
  app.run_callbacks();
  EXPECT_EQ(outcome(jobs[0].info()), "running");
  EXPECT_TRUE(background.anyone_alive());
}

TEST(Archives, EndJobsAndForegroundCommandsAndReplaceAnEarlierReason) {
  Witness stubborn;
  Witness foreground;
  const TempFolder state;
  Runtime runtime({.grace = 500ms, .state_folder = state.path()});
  const Job job = must(runtime.job(
      must(runtime.run("me", {.argv = child({"stubborn", stubborn.path()})}, {.background = true})).id));
  Delivery<Result<JobReply>> reply;
  runtime.run("me", lingering(foreground), {.wait = 1min}, reply);
  stubborn.await("ready");
  foreground.await("ready");
  job.stop("earlier");
  const auto jobs = runtime.archive("me");
  EXPECT_FALSE(stubborn.anyone_alive() || foreground.anyone_alive());
  ASSERT_EQ(jobs.size(), 1U);
  EXPECT_EQ(outcome(jobs[0]), "killed (session archived)");
  EXPECT_EQ(outcome(must(reply.take())), "killed (session archived)");
}

}  // namespace
}  // namespace paddock::test
