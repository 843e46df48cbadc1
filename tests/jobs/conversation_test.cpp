// What the library offers around a running job: input, waits for several, presets and log files.
#include <fstream>
#include <sstream>

#include "jobs/jobs.hpp"

namespace paddock::test {
namespace {

Job start_cat(App& app) {
  const Command cat{.argv = child({"cat"}), .keep_stdin = true};
  return must(app.runtime.job(must(app.runtime.run("me", cat, {.background = true})).id));
}

TEST(Input, ReachesAJobUntilItIsClosed) {
  App app;
  const Job job = start_cat(app);
  must(job.send("one two\n"));
  must(job.close_input());
  must(job.close_input());
  EXPECT_EQ(refusal(job.send("late")).code, ErrorCode::refused);
  EXPECT_EQ(job.wait(patience).status.unread_input_bytes, 0U);
  const JobReply reply = job.read({.until = {"two"}});
  EXPECT_EQ(reply.output.text, "one two\n");
  EXPECT_EQ(reply.matched_line, "one two");
}

TEST(Input, ReachesARangeAndIsRefusedWholePastItsLimit) {
  App app;
  Range range = must(app.runtime.start({.argv = child({"cat"}), .input = "a", .keep_stdin = true}));
  EXPECT_EQ(refusal(range.send(std::string((std::size_t{4} << 20) + 1, 'x'))).code, ErrorCode::limit_reached);
  must(range.send("b"));
  must(range.close_input());
  EXPECT_EQ(range.wait({.timeout = patience}).exit_code, 0);
  EXPECT_EQ(range.output().bytes, "ab");
  EXPECT_EQ(refusal(app.start().send("x")).code, ErrorCode::refused);
}

TEST(SeveralJobs, AreAwaitedUntilTheFirstOrAllHaveFinished) {
  App app;
  const Job first = app.start();
  const Job second = app.start();
  const std::vector ids{first.id(), second.id()};
  EXPECT_EQ(must(app.runtime.wait_jobs("me", {.timeout = 1ms})).jobs.size(), 2U);
  EXPECT_EQ(refusal(app.runtime.wait_jobs("other", {.ids = ids})).code, ErrorCode::wrong_owner);
  must(second.settle(State::failed));
  EXPECT_EQ(must(app.runtime.wait_jobs("me", {.ids = ids})).wait, WaitEnd::finished);
  EXPECT_EQ(must(app.runtime.wait_jobs("me", {.ids = ids, .all = true, .timeout = 1ms})).wait,
            WaitEnd::elapsed);
  must(first.settle(State::completed));
  EXPECT_EQ(must(app.runtime.wait_jobs("me", {.ids = ids, .all = true})).wait, WaitEnd::finished);
}

TEST(Presets, AreOffUnlessAskedFor) {
  App app;
  const auto seen = [&](Preset preset) {
    return must(app.runtime.run("me", {.argv = child({"variables", "GCM_INTERACTIVE"}), .preset = preset}))
        .output.text;
  };
  const char* const hosts = std::getenv("GCM_INTERACTIVE");
  EXPECT_EQ(seen(Preset::none), "[" + std::string(hosts != nullptr ? hosts : "unset") + "]");
  EXPECT_EQ(seen(Preset::unattended), "[never]");
}

TEST(LogFiles, AreOffUnlessAskedFor) {
  App app;
  const Job job = app.start();
  must(job.append(std::string(400'000, 'x')));
  EXPECT_FALSE(job.info().log);
}

TEST(LogFiles, HoldRawOutputFromTheFirstByteUntilShutdown) {
  App app({.log_size = 1 << 20});
  const Job job = app.start();
  const std::string output = "\x1b[1m\xff\r\n" + std::string(400'000, 'x');
  must(job.append(output));
  const LogFile log = job.info().log.value();
  EXPECT_EQ(log.end, LogFile::End::none);
  std::ostringstream content;
  content << std::ifstream(log.path, std::ios::binary).rdbuf();
  EXPECT_TRUE(content.str() == output);
  app.runtime.shutdown();
  EXPECT_FALSE(std::filesystem::exists(log.path.parent_path()));
}

}  // namespace
}  // namespace paddock::test
