// The modes of a command's streams, and the pace of its input and output.
#include <fstream>
#include <sstream>

#include "contract/contract.hpp"

namespace paddock::test {
namespace {

std::string read_to_end(Range& range, Stream stream, std::size_t max_bytes = 65536) {
  std::string all;
  for (std::string piece; !(piece = range.read(stream, max_bytes).value()).empty();) {
    EXPECT_LE(piece.size(), max_bytes);
    all += piece;
  }
  return all;
}

std::string content_of(const std::filesystem::path& file) {
  std::ostringstream content;
  content << std::ifstream(file, std::ios::binary).rdbuf();
  return content.str();
}

CONTRACT_SUITE(Streams, all_containments());

TEST_P(Streams, EachHaveAModeOfTheirOwn) {
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"alternate", "out", "0123456789"})},
                     {.out = stream::Pipe{}, .err = stream::Collect{4}});
  EXPECT_EQ(read_to_end(range, Stream::out, 2), "out");
  EXPECT_TRUE(proven_empty(await(range), State::completed));
  EXPECT_EQ(range.output(Stream::err).bytes, "6789");
  EXPECT_EQ(range.dropped_bytes(Stream::err), 6U);
  EXPECT_EQ(range.read(Stream::err).error().code, ErrorCode::refused);
}

TEST_P(Streams, CanBeFilesOrTheNullDevice) {
  const TempFolder folder;
  const auto first = folder.path() / "first";
  const auto second = folder.path() / "second";
  Runtime runtime(options());
  const auto finish = [&](const Arguments& role, const RangeOptions& modes) {
    auto range = start(runtime, {.argv = child(role)}, modes);
    EXPECT_EQ(await(range).exit_code, 0);
  };
  finish({"alternate", "replaced"}, {.out = stream::File{first}});
  finish({"alternate", "a", "b"}, {.out = stream::File{first}, .err = stream::Merge{}});
  finish({"alternate", "c", "d"}, {.out = stream::Null{}, .err = stream::File{first, true}});
  finish({"cat"}, {.in = stream::File{first}, .out = stream::File{second}});
  EXPECT_EQ(content_of(second), "abd");

  const auto missing = runtime.start({.argv = child({"cat"})}, {.in = stream::File{folder.path() / "none"}});
  EXPECT_EQ(missing.error().cause, std::errc::no_such_file_or_directory);
  EXPECT_TRUE(contains(missing.error().message, "none"));
}

TEST_P(Streams, RefuseAModeThatMakesNoSense) {
  Runtime runtime(options());
  const Command cat{.argv = child({"cat"})};
  EXPECT_EQ(runtime.start(cat, {.in = stream::Collect{}}).error().code, ErrorCode::invalid_argument);
  EXPECT_EQ(runtime.start(cat, {.out = stream::Merge{}}).error().code, ErrorCode::invalid_argument);
  EXPECT_EQ(runtime.start({.argv = cat.argv, .input = "x"}, {.in = stream::Null{}}).error().code,
            ErrorCode::invalid_argument);
}

TEST_P(Streams, MakeACommandWaitForASlowReaderAndLoseNothing) {
  constexpr int last = 400'000;
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"count", std::to_string(last)})}, {.out = stream::Pipe{}});
  // It has 2.7 MB to write, far more than the pipe and the runtime hold together.
  EXPECT_EQ(range.wait({.event = Event::exit, .timeout = 300ms}).exit_code, std::nullopt);
  std::istringstream lines(read_to_end(range, Stream::out));
  int expected = 1;
  for (int number = 0; lines >> number && number == expected;) ++expected;
  EXPECT_EQ(expected, last + 1);
  EXPECT_EQ(await(range).exit_code, 0);
}

TEST_P(Streams, CarryLiveInputAtTheCommandsPace) {
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"cat"})}, {.in = stream::Pipe{}, .out = stream::Pipe{}});
  const std::string input(std::size_t{3} << 20, 'x');
  ASSERT_TRUE(range.send(input));
  // Its output is not being read, so it cannot have taken all that.
  EXPECT_TRUE(range.flush_input([](const Result<void>& /*flushed*/) { FAIL(); }).cancel());
  Delivery<Result<void>> flushed;
  range.flush_input(flushed);
  ASSERT_TRUE(range.close_input());
  EXPECT_EQ(read_to_end(range, Stream::out).size(), input.size());
  EXPECT_TRUE(flushed.take());
}

TEST_P(Streams, TellOfInputThatNeverReachedTheCommand) {
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"sleep"})}, {.in = stream::Pipe{}});
  ASSERT_TRUE(range.send(std::string(std::size_t{3} << 20, 'x')));
  range.stop();
  EXPECT_EQ(range.flush_input().error().code, ErrorCode::refused);
}

TEST_P(Streams, HaveOneReaderAtATimeWhoCanCloseThem) {
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"cat"})}, {.in = stream::Pipe{}, .out = stream::Pipe{}});
  Delivery<Result<std::string>> first;
  range.read(Stream::out, 100, first);
  EXPECT_EQ(range.read(Stream::out).error().code, ErrorCode::refused);
  range.close_output(Stream::out);
  EXPECT_EQ(first.take().value(), "");
  EXPECT_TRUE(range.status().output_ended);
}

TEST_P(Streams, AreNotNeededToLearnOfAFailedLaunch) {
  Runtime runtime(options());
  auto range = runtime.launch({.argv = {"no-such-program"}}, {.out = stream::Pipe{}}).value();
  EXPECT_EQ(range.started().error().code, ErrorCode::program_not_found);
  EXPECT_EQ(range.read(Stream::out).value(), "");
}

TEST_P(Streams, ShowAnEnvironmentThatReplacesTheHosts) {
  Environment only{{"ONLY", "this"}};
  // Windows starts no program without it.
  if (const auto root = environment_variable("SystemRoot"); !root.empty()) only["SystemRoot"] = root;
  const std::string shown = output_of(
      {.argv = child({"variables", "ONLY", "HOME", "USERPROFILE"}), .env = only, .replace_env = true});
  EXPECT_EQ(shown, "[this][unset][unset]");
}

}  // namespace
}  // namespace paddock::test
