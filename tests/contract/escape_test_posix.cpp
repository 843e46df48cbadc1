// Every known way to outlive a stop, against every way in which a range can end.
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <list>
#include <thread>

#include "contract/contract.hpp"
#include "os/process/process.hpp"
#include "os/system/clock.hpp"

namespace paddock::test {
namespace {

/// The weakest means that is sure to catch an escape.
enum class Needs {
  traces,    ///< Its group, a living parent, its environment or its output.
  mark,      ///< A mark that it cannot help inheriting.
  boundary,  ///< It outruns snapshots.
};

struct Escape {
  const char* name;
  Needs needs;
};

constexpr std::array<Escape, 14> escapes{{
    {"plain", Needs::traces},
    {"background", Needs::traces},
    {"nohup", Needs::traces},
    {"setsid", Needs::traces},
    {"daemon", Needs::traces},
    {"closed-daemon", Needs::traces},
    {"unnamed-daemon", Needs::traces},
    {"bare-daemon", Needs::mark},
    {"ignores-signals", Needs::traces},
    {"stopped", Needs::traces},
    {"own-group", Needs::traces},
    {"bare-setsid", Needs::traces},
    {"chain", Needs::traces},
    {"setsid-chain", Needs::boundary},
}};

Arguments escaping(const std::string& escape, const Witness& witness) {
  return child({"escape", witness.path(), escape});
}

void await_escape(Witness& witness) {
  witness.await("escaped");
  witness.await("ready");
}

class Escapes : public Contract {
 protected:
  /// Those that this containment promises to catch.
  static Arguments catchable() {
    Arguments names;
    const Needs of_process_group = has_marks() ? Needs::mark : Needs::traces;
    for (const auto& escape : escapes) {
      if (escape.needs <= of_process_group || GetParam() != Containment::process_group)
        names.emplace_back(escape.name);
    }
    return names;
  }

  /// With `signal` as SIGKILL the test kills the host. Otherwise the host ends by itself.
  static void expect_none_survive_host(const std::string& ending, const Program::Ending& expected) {
    for (const auto& escape : catchable()) {
      SCOPED_TRACE(escape);
      Witness witness;
      Program app(host(ending, escaping(escape, witness)));
      await_escape(witness);
      if (expected.signal == SIGKILL) {
        app.kill();
      } else {
        app.close_input();
      }
      const auto actual = app.wait();
      EXPECT_EQ(actual.exit_code, expected.exit_code) << app.output();
      EXPECT_EQ(actual.signal, expected.signal);
      EXPECT_TRUE(witness.await_all_gone());
      if (ending != "uncaught-exception") {
        EXPECT_EQ(app.output(), "") << "the library prints nothing";
      }
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, Escapes, testing::ValuesIn(all_containments()), test_name);

TEST_P(Escapes, NoneSurvivesAStop) {
  Runtime runtime(options());
  for (const auto& escape : catchable()) {
    SCOPED_TRACE(escape);
    Witness witness;
    auto range = start(runtime, {.argv = escaping(escape, witness)});
    await_escape(witness);
    ASSERT_TRUE(witness.anyone_alive());
    EXPECT_TRUE(proven_empty(stop_and_await(range), State::killed));
    EXPECT_FALSE(witness.anyone_alive());
  }
}

TEST_P(Escapes, NoneSurvivesATimeout) {
  Runtime runtime(options());
  std::list<Witness> witnesses;
  std::vector<Range> ranges;
  // All at once, so that one wait serves them all and can be ample for each escape to be made.
  for (const auto& escape : catchable()) {
    ranges.push_back(start(runtime, {.argv = escaping(escape, witnesses.emplace_back()), .timeout = 1500ms}));
  }
  auto witness = witnesses.begin();
  for (std::size_t i = 0; i < ranges.size(); ++i, ++witness) {
    SCOPED_TRACE(catchable()[i]);
    await_escape(*witness);
    const Status status = await(ranges[i]);
    EXPECT_TRUE(proven_empty(status, State::killed));
    EXPECT_EQ(status.reason, "timeout");
    EXPECT_FALSE(witness->anyone_alive());
  }
}

TEST_P(Escapes, NoneSurvivesTheHostsReturn) { expect_none_survive_host("return", {.exit_code = 7}); }

TEST_P(Escapes, NoneSurvivesTheHostsExit) { expect_none_survive_host("exit", {.exit_code = 7}); }

TEST_P(Escapes, NoneSurvivesAnExceptionThatUnwindsTheHost) {
  expect_none_survive_host("caught-exception", {.exit_code = 7});
}

TEST_P(Escapes, NoneSurvivesAnUncaughtException) {
  expect_none_survive_host("uncaught-exception", {.signal = SIGABRT});
}

TEST_P(Escapes, NoneSurvivesTheHostsSigkill) { expect_none_survive_host("return", {.signal = SIGKILL}); }

TEST_P(Escapes, NoneSurvivesTheNextStartAfterASigkillOfHostAndKeeper) {
  for (const auto& escape : catchable()) {
    // Its only trace is the range's pipe, which the keeper alone could recognise.
    if (escape == "unnamed-daemon" && GetParam() == Containment::process_group && !has_marks()) continue;
    SCOPED_TRACE(escape);
    Witness witness;
    Arguments argv = escaping(escape, witness);
    argv.insert(argv.begin(), {"sh", "-c", R"(echo keeper $PPID >"$0" && exec "$@")", witness.path()});
    Program app(host("return", argv));
    await_escape(witness);
    const auto keeper = os::inspect(witness.await_number("keeper")).value().id;
    // Each would clear up after the other, so the host is held still first.
    ASSERT_EQ(kill(static_cast<pid_t>(app.pid()), SIGSTOP), 0);
    ASSERT_EQ(waitpid(static_cast<pid_t>(app.pid()), nullptr, WUNTRACED), app.pid());
    os::send(keeper, {os::Signal::kill});
    for (const auto killed_at = os::Clock::now(); os::is_alive(keeper); std::this_thread::yield())
      ASSERT_LT(os::since(killed_at), patience);
    app.kill();
    app.wait();

    const Runtime next;
    EXPECT_TRUE(witness.await_all_gone());
  }
}

TEST_P(Escapes, NoneSurvivesASigkillOfTheHostsWholeGroup) {
  Witness witness;
  const Program app(host("return", escaping("ignores-signals", witness)));
  await_escape(witness);
  ASSERT_EQ(killpg(static_cast<pid_t>(app.pid()), SIGKILL), 0);
  EXPECT_TRUE(witness.await_all_gone());
}

TEST_P(Escapes, NoneIsBornInTheGracePeriodAndSurvives) {
  Witness witness;
  Runtime runtime(options(500ms));
  auto range = start(runtime, {.argv = child({"breed", witness.path()})});
  witness.await("ready");
  EXPECT_TRUE(proven_empty(stop_and_await(range), State::killed));
  EXPECT_EQ(witness.count("bred"), 1);
  EXPECT_FALSE(witness.anyone_alive());
}

TEST_P(Escapes, KeepARangeRunningAfterItsCommand) {
  Witness witness;
  Runtime runtime(options());
  auto range = start(runtime, {.argv = escaping("abandoned-daemon", witness)});
  const auto daemon = witness.await_number("escaped");
  const Status status = await(range, Event::exit);
  EXPECT_EQ(status.state, State::running);
  EXPECT_EQ(status.exit_code, 0);
  EXPECT_TRUE(lists(status.processes, daemon));
  EXPECT_TRUE(proven_empty(stop_and_await(range), State::killed));
  EXPECT_FALSE(witness.anyone_alive());
}

CONTRACT_SUITE(SealedRanges, sealed_containments());
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(SealedRanges);  // macOS has none.

TEST_P(SealedRanges, HoldTheRangesOfAPaddockInsideThem) {
  Witness witness;
  Runtime runtime(options());
  // The inner host lives as long as its input, which a sleep holds open.
  Arguments argv = host("return", escaping("daemon", witness));
  if (GetParam() == Containment::systemd_scope) argv[1] = "cgroup";  // A scope would lie outside the range.
  argv.insert(argv.begin(), {"sh", "-c", "sleep 60 | \"$@\"", "sh"});
  auto range = start(runtime, {.argv = argv});
  await_escape(witness);
  EXPECT_TRUE(lists(range.processes(), witness.await_number("escaped")));
  EXPECT_TRUE(proven_empty(stop_and_await(range), State::killed));
  EXPECT_FALSE(witness.anyone_alive());
}

}  // namespace
}  // namespace paddock::test
