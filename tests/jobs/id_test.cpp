// The counters that keep an old id from naming new work.
#include <fstream>
#include <set>
#include <sstream>

#include "jobs/jobs.hpp"

namespace paddock::test {
namespace {

namespace fs = std::filesystem;
constexpr std::uint64_t large = 1'000'000'000;

std::uint64_t next_number(App& app, const std::string& kind = "subagent") {
  const Job job = must(app.runtime.start_job("me", {.kind = kind}));
  must(job.settle(State::completed));
  return std::stoull(job.id().substr(kind.size() + 1));
}

std::uint64_t number_after_restart(const fs::path& folder, const std::string& kind = "subagent") {
  App app({.state_folder = folder});
  return next_number(app, kind);
}

void write(const fs::path& file, const std::string& bytes) { std::ofstream(file, std::ios::binary) << bytes; }

std::string content(const fs::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return bytes.str();
}

TEST(Ids, CountFromOneForEachKindAndOutliveTheApp) {
  const TempFolder temp;
  const fs::path folder = temp.path() / "not" / "yet";
  EXPECT_EQ(number_after_restart(folder), 1U);
  EXPECT_EQ(number_after_restart(folder, "review"), 1U);
  App app({.state_folder = folder});
  EXPECT_EQ(next_number(app), 2U);
  EXPECT_EQ(refusal(app.runtime.job("me", "subagent-1")).message, "unknown job subagent-1");
  EXPECT_EQ(content(folder / "last-subagent"), "2\n");
}

TEST(Ids, GoOnFromTheFilesOfTheFirstRelease) {
  const TempFolder folder;
  fs::copy(fs::path(FIXTURES) / "state-v1", folder.path());
  EXPECT_EQ(number_after_restart(folder.path(), "bash"), 42U);
  EXPECT_EQ(number_after_restart(folder.path(), "subagent"), 4'815'162'343U);
  EXPECT_EQ(number_after_restart(folder.path(), "review"), 1U);
}

TEST(Ids, AreSharedByAppsThatRunAtOnce) {
  const TempFolder folder;
  const auto draw = [&] {
    App app({.state_folder = folder.path()});
    std::set<std::uint64_t> numbers;
    for (int i = 0; i < 100; ++i) numbers.insert(next_number(app));
    return numbers;
  };
  std::vector<std::future<std::set<std::uint64_t>>> apps(4);
  for (auto& app : apps) app = std::async(std::launch::async, draw);
  std::set<std::uint64_t> all;
  for (auto& app : apps) all.merge(app.get());
  EXPECT_EQ(all.size(), 400U);
  EXPECT_EQ(*all.rbegin(), 400U);
}

TEST(Ids, GoOnFromALargeNumberAfterACorruptFile) {
  for (const std::string& bytes :
       std::vector<std::string>{"junk", "-5\n", "12 13\n", "\n", std::string(8, '\0'),
                                "18446744073709551615\n", std::string(500, '9')}) {
    SCOPED_TRACE(testing::PrintToString(bytes));
    const TempFolder folder;
    write(folder.path() / "last-subagent", bytes);
    const std::uint64_t number = number_after_restart(folder.path());
    EXPECT_GE(number, large);
    EXPECT_EQ(number_after_restart(folder.path()), number + 1);
  }
}

TEST(Ids, StartAtRandomWhereNoCounterCanBeKept) {
  const TempFolder temp;
  write(temp.path() / "file", "");
  fs::create_directory(temp.path() / "last-subagent");
  for (const fs::path& folder : {temp.path(), temp.path() / "file" / "below"}) {
    App app({.state_folder = folder});
    const std::uint64_t first = next_number(app);
    EXPECT_GE(first, large);
    EXPECT_EQ(next_number(app), first + 1);
    EXPECT_NE(number_after_restart(folder), first);
  }
}

TEST(Ids, NeverGoBackWhenTheFileIsDeleted) {
  const TempFolder folder;
  App app({.state_folder = folder.path()});
  EXPECT_EQ(next_number(app), 1U);
  fs::remove(folder.path() / "last-subagent");
  EXPECT_EQ(next_number(app), 2U);
}

TEST(Ids, StayApartWhenASharedCounterFailsAgainAndAgain) {
  const TempFolder folder;
  const fs::path file = folder.path() / "last-subagent";
  App one({.state_folder = folder.path()});
  App other({.state_folder = folder.path()});
  std::set<std::uint64_t> seen;
  const auto draw = [&](App& app) {
    EXPECT_TRUE(seen.insert(next_number(app)).second) << "a number came twice";
  };
  for (int round = 0; round < 10; ++round) {
    draw(one);
    draw(other);
    if (round % 2 == 0) {
      write(file, "junk");
      draw(one);
      continue;
    }
    fs::rename(file, folder.path() / "away");
    fs::create_directory(file);
    draw(one);
    fs::remove(file);
    fs::rename(folder.path() / "away", file);
  }
}

}  // namespace
}  // namespace paddock::test
