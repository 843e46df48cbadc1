// Starting a command, and what comes back from it.
#include <atomic>
#include <thread>

#include "contract/contract.hpp"

namespace paddock::test {
namespace {

std::string numbers_up_to(int last) {
  std::string text;
  for (int number = 1; number <= last; ++number) text += std::to_string(number) + "\n";
  return text;
}

CONTRACT_SUITE(Commands, all_containments());

TEST_P(Commands, ReportTheExitCodeAndTheContainment) {
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"exit", "42"})});
  const Status status = await(range);
  EXPECT_TRUE(proven_empty(status, State::completed));
  EXPECT_EQ(status.exit_code, 42);
  EXPECT_EQ(status.signal, std::nullopt);
  EXPECT_EQ(status.containment, GetParam());
  EXPECT_EQ(status.reason, "");
}

TEST_P(Commands, GetTheirArgumentsUnchanged) {
  EXPECT_EQ(output_of({.argv = child({"arguments", "a b", "", "\"$x\" *", "end\\", "größe"})}),
            "[a b][][\"$x\" *][end\\][größe]");
}

TEST_P(Commands, RunInTheGivenFolderOrElseTheHosts) {
  const TempFolder folder;
  EXPECT_EQ(output_of({.argv = child({"folder"}), .cwd = folder.path()}), canonical(folder.path()).string());
  EXPECT_EQ(output_of({.argv = child({"folder"})}), std::filesystem::current_path().string());
}

TEST_P(Commands, GetTheirEnvironmentLaidOverTheHosts) {
  const auto argv = child({"variables", "ADDED", "PATH"});
  EXPECT_EQ(output_of({.argv = argv, .env = {{"ADDED", "a=b"}}}),
            "[a=b][" + environment_variable("PATH") + "]");
  EXPECT_EQ(output_of({.argv = argv, .env = {{"PATH", std::nullopt}}}), "[unset][unset]");
}

TEST_P(Commands, AreLookedUpInTheirOwnPath) {
  const auto folder = built_program("paddock-test-child").parent_path().string();
  EXPECT_EQ(output_of({.argv = {"paddock-test-child", "arguments", "found"}, .env = {{"PATH", folder}}}),
            "[found]");
}

TEST_P(Commands, ReadNothingUnlessGivenInput) { EXPECT_EQ(output_of({.argv = child({"cat"})}), ""); }

TEST_P(Commands, PassRawBytesLargerThanAnyPipeBothWays) {
  const std::string input = std::string("\0\xff\r\n", 4) + numbers_up_to(150'000);
  EXPECT_TRUE(output_of({.argv = child({"cat"}), .input = input}) == input);
}

TEST_P(Commands, NeedNotReadTheirInput) {
  EXPECT_EQ(output_of({.argv = child({"arguments", "done"}), .input = std::string(1 << 20, 'x')}), "[done]");
}

TEST_P(Commands, KeepTheOrderOfOutputAndErrors) {
  EXPECT_EQ(output_of({.argv = child({"alternate", "1", "2", "3", "4"})}), "1234");
}

TEST_P(Commands, CanKeepOutputAndErrorsApart) {
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"alternate", "1", "2", "3", "4"})}, {.err = stream::Collect{}});
  EXPECT_TRUE(proven_empty(await(range), State::completed));
  EXPECT_EQ(range.output(Stream::out).bytes, "13");
  EXPECT_EQ(range.output(Stream::err).bytes, "24");
}

TEST_P(Commands, KeepTheNewestOutputAndCountTheRest) {
  const std::string all = numbers_up_to(100'000);
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"count", "100000"})}, {.out = stream::Collect{1000}});
  EXPECT_TRUE(proven_empty(await(range), State::completed));
  EXPECT_EQ(range.output().bytes, all.substr(all.size() - 1000));
  EXPECT_EQ(range.output().dropped_bytes, all.size() - 1000);
}

TEST_P(Commands, StreamEveryByteAndKeepNone) {
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"count", "400000"})}, {.out = stream::Pipe{}});
  std::string streamed;
  for (std::string piece; !(piece = range.read(Stream::out).value()).empty();) streamed += piece;
  Delivery<Status> settled;
  range.wait({}, settled);
  ASSERT_TRUE(proven_empty(settled.take(), State::completed));
  EXPECT_TRUE(streamed == numbers_up_to(400'000));
  EXPECT_EQ(range.output().bytes, "");
}

TEST_P(Commands, CanStartByCallback) {
  Runtime runtime(options());
  Delivery<Result<Range>> started;
  runtime.start({.argv = child({"exit", "3"})}, {}, started);
  auto range = started.take();
  ASSERT_TRUE(range) << range.error().message;
  EXPECT_EQ(await(*range).exit_code, 3);
}

TEST_P(Commands, NeverCallBackACancelledWait) {
  Witness witness;
  std::atomic<bool> called = false;
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"linger", witness.path()})});
  EXPECT_TRUE(range.wait({}, [&](const Status&) { called = true; }).cancel());
  EXPECT_EQ(range.status().state, State::running);

  // Callbacks run in order, so the cancelled one would have come before this one.
  Delivery<Status> settled;
  const Pending later = range.wait({}, settled);
  range.stop();
  EXPECT_EQ(settled.take().state, State::killed);
  EXPECT_FALSE(called);
  EXPECT_FALSE(later.cancel());
}

TEST_P(Commands, ThatCannotStartAreErrorsThatNameTheCause) {
  const TempFolder folder;
  Runtime runtime(options());
  const auto expect_error = [&](const Command& command, ErrorCode code, std::string_view cause) {
    const auto range = runtime.start(command);
    ASSERT_FALSE(range) << cause;
    EXPECT_EQ(range.error().code, code) << range.error().message;
    EXPECT_TRUE(contains(range.error().message, cause));
  };
  expect_error({.argv = {"no-such-program"}}, ErrorCode::program_not_found, "no-such-program");
  expect_error({.argv = child({"folder"}), .cwd = folder.path() / "deleted"}, ErrorCode::bad_folder,
               "deleted");
  expect_error({}, ErrorCode::invalid_argument, "program");
  expect_error({.argv = {"a"}, .script = "b"}, ErrorCode::invalid_argument, "script");
  expect_error({.argv = child({"arguments", std::string("a\0b", 3)})}, ErrorCode::invalid_argument, "NUL");
}

TEST_P(Commands, NeedAKeeper) {
  const TempFolder folder;
  auto without_keeper = options();
  without_keeper.keeper = folder.path() / "absent-keeper";
  const auto range = Runtime(without_keeper).start({.argv = child({"exit", "0"})});
  ASSERT_FALSE(range);
  EXPECT_EQ(range.error().code, ErrorCode::keeper_missing);
  EXPECT_TRUE(contains(range.error().message, "absent-keeper"));
}

TEST_P(Commands, FromManyThreadsShareKeepersAndNothingElse) {
  auto reusing = options();
  reusing.reuse_keepers = true;
  Runtime runtime(reusing);
  const auto run_several = [&](const std::string& variable) {
    for (int i = 0; i < 10; ++i) {
      const std::string value = std::to_string(i);
      auto range = start(runtime, {.argv = child({"variables", "A", "B", "C"}), .env = {{variable, value}}});
      EXPECT_TRUE(proven_empty(await(range), State::completed));
      std::string expected;
      for (const char* each : {"A", "B", "C"}) expected += "[" + (each == variable ? value : "unset") + "]";
      EXPECT_EQ(range.output().bytes, expected);
    }
  };
  std::vector<std::future<void>> threads;
  for (const char* variable : {"A", "B", "C"})
    threads.push_back(std::async(std::launch::async, run_several, variable));
  for (auto& thread : threads) thread.get();
}

TEST_P(Commands, OutliveTheThreadThatStartedThem) {
  Witness witness;
  Runtime runtime(options());
  std::optional<Range> range;
  std::thread([&] { range = start(runtime, {.argv = child({"linger", witness.path()})}); }).join();
  witness.await("ready");
  EXPECT_EQ(range->wait({.timeout = 50ms}).state, State::running);
  EXPECT_TRUE(witness.anyone_alive());
  EXPECT_TRUE(proven_empty(stop_and_await(*range), State::killed));
}

TEST_P(Commands, RecordNoNoteForAContainmentChosenByName) {
  std::atomic<int> notes = 0;
  auto noting = options();
  noting.on_note = [&](const std::string&) { ++notes; };
  Runtime runtime(noting);
  auto range = start(runtime, {.argv = child({"exit", "0"})});
  Delivery<Status> settled;
  range.wait({}, settled);
  settled.take();
  EXPECT_EQ(notes, 0);
}

}  // namespace
}  // namespace paddock::test
