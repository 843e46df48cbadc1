// The job table, driven through the host's own jobs, so that no process and no race takes part.
#include <algorithm>
#include <random>

#include "jobs/jobs.hpp"

namespace paddock::test {
namespace {

using Strings = std::vector<std::string>;
constexpr std::size_t kept = std::size_t{256} << 10;

Job start_noting_stops(App& app, Strings& requests) {
  const auto note = [&requests](const std::string& id, const std::string& why) {
    requests.push_back(id + ": " + why);
  };
  return must(app.runtime.start_job("me", {.kind = "subagent", .on_stop = note}));
}

Job finished_job(App& app, const std::string& output, const std::string& owner = "me") {
  Job job = app.start(owner);
  must(job.append(output));
  must(job.settle(State::completed));
  return job;
}

TEST(HostJobs, KeepTheirFirstSettlementAndAnnounceItOnce) {
  Strings announced;
  App app({.on_job_settled = [&](const JobInfo& job) { announced.push_back(job.id + " " + outcome(job)); }});
  const Job job = app.start();
  EXPECT_EQ(refusal(job.settle(State::stopping)).code, ErrorCode::invalid_argument);
  EXPECT_EQ(outcome(job.info()), "running");
  must(job.settle(State::failed, "crashed", "out of tokens"));
  must(job.settle(State::completed));
  job.stop();
  EXPECT_EQ(refusal(job.append("late")).code, ErrorCode::refused);
  EXPECT_EQ(outcome(job.info()), "failed (crashed)");
  EXPECT_EQ(job.info().status.detail, "out of tokens");
  app.run_callbacks();
  EXPECT_EQ(announced, Strings{"subagent-1 failed (crashed)"});
  EXPECT_EQ(app.runtime.take_settled("other").size(), 0U);
  EXPECT_EQ(app.runtime.take_settled("me").size(), 1U);
  EXPECT_EQ(app.runtime.take_settled("me").size(), 0U);
}

TEST(HostJobs, AreStoppingUntilTheHostSettlesThem) {
  Strings requests;
  App app;
  const Job job = start_noting_stops(app, requests);
  job.stop("first");
  job.stop("second");
  app.run_callbacks();
  EXPECT_EQ(requests, Strings{"subagent-1: first"});
  EXPECT_EQ(outcome(job.wait(0ms)), "stopping (first)");
  must(job.append("bye"));
  must(job.settle(State::completed));
  EXPECT_EQ(outcome(job.info()), "killed (first)");
  EXPECT_EQ(job.read().output.text, "bye");
}

TEST(HostJobs, NeedAKindThatIsSafeInAFileName) {
  App app;
  for (const std::string& kind :
       Strings{"", "term", "../up", "a b", "a\n", "-a", "é", std::string(33, 'a')}) {
    EXPECT_EQ(refusal(app.runtime.start_job("me", {.kind = kind})).code, ErrorCode::invalid_argument) << kind;
  }
  EXPECT_EQ(must(app.runtime.start_job("me", {.kind = "Code_review-2"})).id(), "Code_review-2-1");
}

TEST(HostJobs, EndWithTheRuntimeAndCanBeReadAfterIt) {
  auto app = std::make_unique<App>();
  const Job job = app->start();
  must(job.append("kept"));
  app->runtime.shutdown();
  EXPECT_EQ(refusal(app->runtime.start_job("me", {.kind = "late"})).code, ErrorCode::shut_down);
  app.reset();
  EXPECT_EQ(job.info().status.state, State::failed);
  EXPECT_EQ(job.read({.wait = patience}).output.text, "kept");
}

TEST(Owners, ReachAndListTheirOwnJobsOnly) {
  App app;
  app.start("me");
  app.start("other");
  const Error foreign = refusal(app.runtime.job("other", "subagent-1"));
  EXPECT_EQ(foreign.code, ErrorCode::wrong_owner);
  EXPECT_EQ(foreign.message, "job subagent-1 belongs to another session");
  const Error unknown = refusal(app.runtime.job("me", "subagent-3"));
  EXPECT_EQ(unknown.code, ErrorCode::unknown_id);
  EXPECT_EQ(unknown.message, "unknown job subagent-3");
  ASSERT_EQ(app.runtime.jobs("other").size(), 1U);
  EXPECT_EQ(app.runtime.jobs("other")[0].id(), "subagent-2");
  EXPECT_EQ(app.runtime.jobs().size(), 2U);
  EXPECT_EQ(must(app.runtime.job("subagent-2")).info().owner, "other");
}

TEST(Waits, SayWhyTheyEnded) {
  App app;
  const Job job = app.start();
  EXPECT_EQ(job.read({.wait = 1ms}).wait, WaitEnd::elapsed);
  Strings ends;
  const auto note = [&](const JobReply& reply) { ends.emplace_back(name(reply.wait)); };
  job.read({.wait = 1min}, note);
  job.read({.wait = 1min, .until = {"ready"}}, note);
  job.read({.wait = 1min, .until_output = true, .offset = 0}, note);
  must(job.append("rea"));
  app.run_callbacks();
  EXPECT_EQ(ends, Strings{"output"});
  must(job.append("dy"));
  app.run_callbacks();
  EXPECT_EQ(ends, (Strings{"output", "matched"}));
  must(job.settle(State::completed));
  app.run_callbacks();
  EXPECT_EQ(ends, (Strings{"output", "matched", "finished"}));
}

TEST(Waits, SeeTextThatTheSameAppendPushesOut) {
  std::optional<WaitEnd> end;
  App app;
  const Job job = app.start();
  job.read({.wait = 1min, .until = {"ready"}}, [&](const JobReply& reply) { end = reply.wait; });
  must(job.append(std::string(kept, 'x') + "ready" + std::string(2 * kept, 'x')));
  app.run_callbacks();
  EXPECT_EQ(end, WaitEnd::matched);
}

TEST(Archives, AskInStartOrderAndThenWaitForAll) {
  Strings requests;
  std::optional<std::vector<JobInfo>> answer;
  App app({.grace = 1min});
  const Job first = start_noting_stops(app, requests);
  const Job done = finished_job(app, "");
  const Job second = start_noting_stops(app, requests);
  const Job foreign = app.start("other");
  second.stop("earlier");
  app.runtime.archive("me", [&](std::vector<JobInfo> jobs) { answer = std::move(jobs); });
  must(second.settle(State::killed, "the host's own"));
  app.run_callbacks();
  EXPECT_EQ(requests,
            (Strings{"subagent-3: earlier", "subagent-1: session archived", "subagent-3: session archived"}));
  EXPECT_FALSE(answer);

  must(first.settle(State::completed));
  app.run_callbacks();
  ASSERT_TRUE(answer && answer->size() == 2);
  EXPECT_EQ(answer->front().id, first.id());
  for (const JobInfo& job : *answer) EXPECT_EQ(outcome(job), "killed (session archived)");
  EXPECT_EQ(outcome(done.info()), "completed");
  EXPECT_EQ(outcome(foreign.info()), "running");
  EXPECT_EQ(outcome(app.start().info()), "running");
  EXPECT_TRUE(app.runtime.archive("nobody").empty());
}

TEST(Archives, ReportAJobThatHangsOrFailsWithoutHoldingUpTheRest) {
  const TempFolder state;
  Runtime runtime({.grace = 0ms, .state_folder = state.path()});
  const auto settles = [&](State how) {
    return [&runtime, how](const std::string& id, const std::string&) {
      must(must(runtime.job(id)).settle(how, "broke"));
    };
  };
  const Job hangs = must(runtime.start_job("me", {.kind = "hangs"}));
  must(runtime.start_job("me", {.kind = "fails", .on_stop = settles(State::failed)}));
  must(runtime.start_job("me", {.kind = "obeys", .on_stop = settles(State::killed)}));
  Delivery<std::vector<JobInfo>> answer;
  runtime.archive("me", answer);
  const auto jobs = answer.take();
  ASSERT_EQ(jobs.size(), 3U);
  EXPECT_EQ(outcome(jobs[0]), "stopping (session archived)");
  EXPECT_TRUE(contains(jobs[0].status.detail, "not confirmed"));
  EXPECT_EQ(outcome(jobs[1]), "failed (broke)");
  EXPECT_EQ(outcome(jobs[2]), "killed (session archived)");
  must(hangs.settle(State::killed));
  EXPECT_EQ(outcome(hangs.info()), "killed (session archived)");
  EXPECT_EQ(hangs.info().status.detail, "");
}

TEST(Clearing, TakesTheOldestPastAHundredAndFullyReadOnesFirst) {
  App app;
  const Job running = app.start();
  const Job foreign = finished_job(app, "", "other");
  std::vector<Job> jobs;
  jobs.reserve(100);
  for (int i = 0; i < 100; ++i) jobs.push_back(finished_job(app, "some output"));
  const auto known = [&](const Job& job) { return app.runtime.job(job.id()).has_value(); };
  jobs[70].read();
  jobs[50].read();
  jobs[20].read({.offset = 0});
  jobs[30].read({.max_bytes = 4});
  for (const std::size_t next : {50U, 70U, 0U, 1U}) {
    EXPECT_TRUE(known(jobs[next])) << next;
    finished_job(app, "more");
    EXPECT_EQ(refusal(app.runtime.job("me", jobs[next].id())).message, "unknown job " + jobs[next].id());
    EXPECT_EQ(app.runtime.jobs("me").size(), 101U);
  }
  must(running.settle(State::completed));
  EXPECT_TRUE(known(running) && known(foreign));
  EXPECT_FALSE(known(jobs[2]));
  EXPECT_EQ(jobs[2].read().output.text, "some output");
}

/// Checks that a read of plain letters starts at `cursor` and accounts for all that it passes.
void account(const std::string& all, std::size_t& cursor, const Excerpt& got) {
  const std::size_t marker = got.text.find('[');
  const bool marked = marker != std::string::npos;
  const std::string head = marked ? got.text.substr(0, got.text.find_first_of("\n[")) : "";
  const std::string tail = marked ? got.text.substr(got.text.rfind('\n') + 1) : got.text;
  const std::size_t skipped = got.skipped ? got.skipped->to - got.skipped->from : 0;
  ASSERT_EQ(got.next_offset - cursor, head.size() + got.dropped_bytes + skipped + tail.size());
  ASSERT_TRUE(head == all.substr(cursor == 0 ? 0 : cursor + got.dropped_bytes, head.size()));
  ASSERT_TRUE(tail == all.substr(got.next_offset - tail.size(), tail.size()));
  cursor = got.next_offset;
}

TEST(Cursors, PassEachByteOnceForAnyReadsFollowsCancellationsAndSettlement) {
  std::string all(4 * kept, ' ');
  std::ranges::generate(
      all, [letters = std::mt19937(0)]() mutable { return static_cast<char>('a' + letters() % 26); });
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::mt19937 random(seed);
    const auto size = [&](std::size_t largest) {
      return std::vector<std::size_t>{4, 50, 999, 20'000, largest}[random() % 5];
    };
    std::size_t written = 0;
    std::size_t cursor = 0;
    std::size_t follower = 0;
    std::vector<Pending> reads;
    std::vector<bool> over;
    App app;
    const Job job = app.start();
    const auto deliver = [&](std::size_t index, const JobReply& reply) {
      EXPECT_FALSE(over[index]);
      over[index] = true;
      account(all, cursor, reply.output);
      EXPECT_EQ(cursor, written);
    };
    for (int step = 0; step < 60 && !HasFailure(); ++step) {
      const auto action = random() % 8;
      if (action < 3) {
        const std::string chunk = all.substr(written, size(kept + 1));
        if (job.append(chunk)) written += chunk.size();
      } else if (action == 3) {
        over.push_back(false);
        reads.push_back(
            job.read({.wait = random() % 2 == 0 ? 0min : 1min, .until = {"ab"}, .max_bytes = size(kept)},
                     std::bind_front(deliver, reads.size())));
      } else if (action == 4 && !reads.empty()) {
        const std::size_t index = reads.size() - 1 - random() % std::min<std::size_t>(reads.size(), 2);
        EXPECT_EQ(reads[index].cancel(), !over[index]);
        over[index] = true;
      } else if (action == 5) {
        account(all, follower, job.read({.offset = follower, .max_bytes = size(kept)}).output);
      } else if (action == 6) {
        app.run_callbacks();
      } else if (random() % 8 == 0) {
        must(job.settle(State::completed));
      }
    }
    must(job.settle(State::completed));
    app.run_callbacks();
    account(all, cursor, job.read().output);
    ASSERT_EQ(cursor, written);
    ASSERT_EQ(std::ranges::count(over, false), 0);
  }
}

/// One owner's jobs, with the state and reason that each should have.
class OwnerModel {
 public:
  OwnerModel(App& app, std::string owner) : app_(app), owner_(std::move(owner)) {}

  /// False if it was refused.
  bool start() {
    const auto job = app_.runtime.start_job(owner_, {.kind = "subagent"});
    EXPECT_EQ(job.has_value(), std::ranges::count_if(rows_, in_progress) < 10);
    if (job) rows_.push_back({*job});
    EXPECT_TRUE(job || (job.error().code == ErrorCode::limit_reached &&
                        job.error().message.starts_with(limit_message)));
    return job.has_value();
  }

  void stop(std::size_t choice) {
    if (rows_.empty()) return;
    Row& row = rows_[choice % rows_.size()];
    row.job.stop("enough");
    if (row.state == State::running) row = {row.job, State::stopping, "enough"};
  }

  void settle(std::size_t choice) {
    if (rows_.empty()) return;
    Row& row = rows_[choice % rows_.size()];
    must(row.job.settle(State::completed));
    if (in_progress(row)) row.state = row.state == State::stopping ? State::killed : State::completed;
  }

  void archive() {
    app_.runtime.archive(owner_, [](const auto&) {}).cancel();
    for (Row& row : rows_) {
      if (in_progress(row)) row = {row.job, State::stopping, "session archived"};
    }
  }

  void check() const {
    const std::vector<Job> jobs = app_.runtime.jobs(owner_);
    ASSERT_EQ(jobs.size(), rows_.size());
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      const JobInfo job = jobs[i].info();
      ASSERT_TRUE(job.id == rows_[i].job.id() && job.status.state == rows_[i].state &&
                  job.status.reason == rows_[i].reason)
          << job.id << " is " << outcome(job);
    }
  }

 private:
  struct Row {
    Job job;
    State state = State::running;
    std::string reason{};
  };
  static bool in_progress(const Row& row) {
    return row.state == State::running || row.state == State::stopping;
  }

  App& app_;
  std::string owner_;
  std::vector<Row> rows_;
};

TEST(Places, NeverExceedTenForAnyOrderOfStartStopAndArchive) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::mt19937 random(seed);
    App app;
    std::vector<OwnerModel> owners{{app, "me"}, {app, "other"}};
    int refusals = 0;
    for (int step = 0; step < 200; ++step) {
      OwnerModel& owner = owners[random() % 2];
      const auto action = random() % 20;
      if (action < 9) {
        refusals += owner.start() ? 0 : 1;
      } else if (action < 12) {
        owner.stop(random());
      } else if (action < 19) {
        owner.settle(random());
      } else {
        owner.archive();
      }
      for (const OwnerModel& each : owners) each.check();
      ASSERT_FALSE(HasFailure()) << "step " << step;
    }
    EXPECT_GT(refusals, 0);
  }
}

}  // namespace
}  // namespace paddock::test
