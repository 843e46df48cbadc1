// Whom `process-group` takes for a member, and whom never. It also runs under the Darwin layer.
#include <fstream>
#include <random>
#include <sstream>

#include "containment/evidence.hpp"
#include "contract/contract.hpp"

namespace paddock::test {
namespace {

const RuntimeOptions by_process_group{.grace = short_grace, .containment = Containment::process_group};

std::string proc_file(std::int64_t pid, const std::string& name) {
  std::ostringstream content;
  content << std::ifstream("/proc/" + std::to_string(pid) + "/" + name).rdbuf();
  return content.str();
}

std::string tokens_of(std::int64_t pid) {
  const std::string environment = proc_file(pid, "environ");
  const std::size_t at = environment.find("PADDOCK_RANGES=");
  if (at == std::string::npos) throw std::runtime_error("the command has no token");
  return environment.c_str() + at;
}

/// A bystander blocks every signal that it can, so one that was sent is still pending.
testing::AssertionResult is_untouched(std::int64_t pid) {
  const std::string status = proc_file(pid, "status");
  for (const char* line : {"SigPnd:\t0000000000000000", "ShdPnd:\t0000000000000000"}) {
    if (auto found = contains(status, line); !found) return found;
  }
  return contains(status, "State:\tS") ? testing::AssertionSuccess() : contains(status, "State:\tR");
}

TEST(Adoption, EndsWhatTheUsualToolsLeaveBehind) {
  const std::string by_node =
      "node -e \"require('child_process').spawn(process.argv[1], process.argv.slice(2), "
      "{ detached: true, stdio: 'ignore' }).unref()\" \"$@\"";
  // It has only the token, and is in the middle of an exec for much of the time that follows its parent's
  // exit.
  const std::string by_execs = R"(setsid -f $(yes env | head -n 50) "$@" <&- >&- 2>&-)";
  Runtime runtime(by_process_group);
  for (const std::string& script :
       Arguments{R"(setsid -f "$@")", R"((setsid sh -c '"$@" &' sh "$@" &))", by_node,
                 R"(nohup setsid -f "$@" >/dev/null 2>&1)", R"(env -i setsid -f "$@")",
                 R"(setsid -f "$@" <&- >&- 2>&-)", by_execs}) {
    SCOPED_TRACE(script);
    Witness witness;
    Arguments argv = child({"escapee", witness.path()});
    argv.insert(argv.begin(), {"sh", "-c", script, "sh"});
    auto range = start(runtime, {.argv = argv});
    const auto daemon = witness.await_number("escaped");
    const Status left = await(range, Event::exit);
    EXPECT_EQ(left.state, State::running);
    EXPECT_TRUE(lists(left.processes, daemon));
    const Status status = stop_and_await(range);
    EXPECT_TRUE(proven_empty(status, State::killed));
    EXPECT_EQ(status.proof, Proof::observed);
    EXPECT_FALSE(witness.anyone_alive());
  }
}

TEST(Adoption, EndsADaemonThatKeptOnlyTheTerminal) {
  Witness witness;
  const TempFolder state;
  Runtime runtime({.containment = Containment::process_group, .state_folder = state.path()});
  const auto opened = runtime.open_terminal(
      "owner", {.argv = child({"escape", witness.path(), "unnamed-daemon"})}, {.wait = 0ms});
  ASSERT_TRUE(opened) << opened.error().message;
  witness.await("escaped");
  witness.await("ready");
  EXPECT_EQ(opened->terminal.close().state, TerminalState::closed);
  EXPECT_FALSE(witness.anyone_alive());
}

TEST(Adoption, IsCarriedOnByTheHostWhenTheKeeperIsLost) {
  Witness witness;
  Runtime runtime(by_process_group);
  auto range = start(runtime, {.argv = child({"escape", witness.path(), "closed-daemon"})});
  witness.await("escaped");
  witness.await("ready");
  os::send(os::inspect(os::inspect(range.pid())->parent)->id, {os::Signal::kill});
  const Status status = await(range);
  EXPECT_EQ(status.reason, "keeper lost");
  EXPECT_FALSE(status.confirmed_empty);
  EXPECT_TRUE(witness.await_all_gone());
}

TEST(Adoption, GoesByTheOriginalParentForAsLongAsThatCanBeBelieved) {
  // Beyond any real pid, so nothing else is known of them.
  constexpr os::Pid group = 5'000'000;
  const auto process = [](os::Pid number, os::Birth birth) {
    return os::ProcessEntry{.id = {group + number, 1}, .parent = 1, .group = group + number, .birth = birth};
  };
  const auto leader = process(0, {.serial = 10, .version = 70});
  const auto forked = process(1, {.serial = 11, .parent_serial = 10});
  const auto execed = process(2, {.serial = 12, .parent_serial = 1, .parent_version = 70});
  const auto stranger = process(3, {.serial = 13, .parent_serial = 9, .version = 71, .parent_version = 69});
  const auto unnumbered = process(4, {});
  containment::Evidence evidence({group - 1, 0}, 1);
  const auto count_members = [&](os::ProcessTable table) {
    return evidence.members_in({std::move(table), os::Coverage::whole}, group, {}).table.size();
  };
  EXPECT_EQ(count_members({leader}), 1U);
  EXPECT_EQ(count_members({forked}), 1U);
  EXPECT_EQ(count_members({execed}), 1U);
  EXPECT_EQ(count_members({stranger, unnumbered}), 0U);
  EXPECT_EQ(count_members({execed}), 0U) << "a version is given out again in the end";
}

/// A program that resembles a member of the range with this leader in one way, or in all.
Arguments look_alike(unsigned kind, std::int64_t leader, std::int64_t other_leader, const Witness& witness) {
  const std::string token = tokens_of(leader);
  const std::string output = "/proc/" + std::to_string(leader) + "/fd/1";
  const auto bystander = [&](Arguments launcher, Arguments manner) {
    manner.insert(manner.begin(), {"bystander", witness.path()});
    for (std::string& word : child(manner)) launcher.push_back(std::move(word));
    return launcher;
  };
  switch (kind) {
    case 0: return bystander({}, {"orphan"});
    case 1: return bystander({"env", tokens_of(other_leader)}, {"orphan"});
    case 2: return bystander({"env", token + "0", "NOT_" + token}, {"orphan"});
    case 3: return bystander({}, {"orphan", "9", output});
    // Work that was handed to a service, with the caller's environment and output.
    case 4: return bystander({"env", token}, {"child", "1", output});
    // The same from launchd. To the Darwin layer, another niceness is another coalition.
    default: return bystander({"nice", "env", token}, {"orphan", "1", output});
  }
}

TEST(Strangers, AreNeverSignalledInAThousandSeededRounds) {
  const Arguments manners{"plain",  "setsid",        "own-group",     "bare-setsid",
                          "daemon", "closed-daemon", "unnamed-daemon"};
  Runtime runtime(by_process_group);
  for (unsigned seed = 0; seed < 1000; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 dice(seed);
    Witness members;
    Witness neighbours;
    Witness strangers;
    // The others are born later, so that their age does not rule them out.
    auto range =
        start(runtime, {.argv = child({"escape", members.path(), manners[dice() % manners.size()]})});
    auto other = start(runtime, {.argv = child({"bystander", neighbours.path(), "leader"}), .grace = 0ms});
    const auto neighbour = neighbours.await_number("standing");
    members.await("escaped");
    members.await("ready");
    const Program launched(look_alike(dice() % 6, range.pid(), other.pid(), strangers));
    const auto stranger = strangers.await_number("standing");

    if (dice() % 4 == 0) {
      ASSERT_FALSE(lists(range.processes(), stranger));
    }
    if (dice() % 2 == 0) {
      ASSERT_TRUE(range.signal(*parse_signal("KILL")));
      await(range, Event::exit);
    }
    ASSERT_TRUE(proven_empty(stop_and_await(range), State::killed));
    ASSERT_FALSE(members.anyone_alive());
    ASSERT_TRUE(is_untouched(neighbour));
    ASSERT_TRUE(is_untouched(other.pid()));
    ASSERT_TRUE(is_untouched(stranger));
  }
}

}  // namespace
}  // namespace paddock::test
