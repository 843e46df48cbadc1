// What the macOS process code answers when the system refuses it something, and what only it does.
#include <cstdlib>

#include "contract/contract.hpp"

namespace paddock::test {
namespace {

/// For its lifetime the layer refuses these, to this process and to the keepers that it starts.
class Refusal {
 public:
  explicit Refusal(const char* words) { setenv(variable, words, 1); }
  Refusal(const Refusal&) = delete;
  Refusal& operator=(const Refusal&) = delete;
  ~Refusal() { unsetenv(variable); }

 private:
  static constexpr const char* variable = "PADDOCK_TEST_DARWIN_REFUSES";
};

void expect_unconfirmed(const Status& status) {
  EXPECT_EQ(status.state, State::failed);
  EXPECT_FALSE(status.confirmed_empty);
  EXPECT_FALSE(status.proof);
  EXPECT_EQ(status.detail, "could not confirm the range is gone: the process table could not be read whole");
}

class UnreadableTable : public testing::TestWithParam<const char*> {
 protected:
  Refusal refusal_{GetParam()};
  Runtime runtime_{{.grace = short_grace}};
  Witness witness_;
};
INSTANTIATE_TEST_SUITE_P(, UnreadableTable,
                         testing::Values("table", "others", "table groups", "others groups"));

TEST_P(UnreadableTable, ConfirmsNoEndButKeepsTheExitCode) {
  auto range = start(runtime_, {.script = "echo done; exit 3"});
  const Status status = await(range);
  expect_unconfirmed(status);
  EXPECT_EQ(status.exit_code, 3);
  EXPECT_EQ(range.output().bytes, "done\n");
}

TEST_P(UnreadableTable, ConfirmsNoStopButEndsTheGroup) {
  auto range = start(runtime_, {.argv = child({"escape", witness_.path(), "ignores-signals"})});
  witness_.await("escaped");
  expect_unconfirmed(stop_and_await(range));
  EXPECT_TRUE(witness_.await_all_gone());
}

TEST_P(UnreadableTable, NeverCallsADaemonGone) {
  auto range = start(runtime_, {.argv = child({"escape", witness_.path(), "abandoned-daemon"})});
  witness_.await("escaped");
  expect_unconfirmed(stop_and_await(range));
}

TEST(RefusedTable, StillShowsWhoIsInTheGroup) {
  const Refusal refusal("table");
  Witness witness;
  Runtime runtime({.grace = short_grace});
  auto range = start(runtime, {.argv = child({"escape", witness.path(), "background"})});
  const auto background = witness.await_number("escaped");
  await(range, Event::exit);
  const Status status = range.wait({.timeout = 500ms});
  EXPECT_EQ(status.state, State::running);
  EXPECT_TRUE(lists(status.processes, background));
}

/// Whether a stop ends the daemon. It is never more than observed.
bool catches(const char* refused, const std::string& escape) {
  const Refusal refusal(refused);
  Witness witness;
  Runtime runtime({.grace = short_grace});
  auto range = start(runtime, {.argv = child({"escape", witness.path(), escape})});
  witness.await("escaped");
  witness.await("ready");
  EXPECT_EQ(stop_and_await(range).proof, Proof::observed);
  return !witness.anyone_alive();
}

TEST(Traces, AreEachEnoughByThemselves) {
  EXPECT_TRUE(catches("kqueue environment", "daemon"));
  EXPECT_TRUE(catches("kqueue", "closed-daemon"));
}

TEST(Traces, CanAllBeShed) {
  EXPECT_FALSE(catches("kqueue", "bare-daemon"));
  EXPECT_FALSE(catches("kqueue environment", "closed-daemon"));
}

TEST(Forks, ShowADaemonBeforeItLosesItsParent) {
  Witness witness;
  Runtime runtime({.grace = short_grace});
  // The parent lives for a hundred of the layer's ticks, and nobody asks about the range meanwhile.
  Arguments argv = child({"escapee", witness.path()});
  argv.insert(argv.begin(), {"sh", "-c", R"(sleep 0.1; (env -i setsid "$@" >&- 2>&- & sleep 0.3))", "sh"});
  auto range = start(runtime, {.argv = argv});
  const auto daemon = witness.await_number("escaped");
  EXPECT_TRUE(lists(await(range, Event::exit).processes, daemon));
  EXPECT_TRUE(proven_empty(stop_and_await(range), State::killed));
  EXPECT_FALSE(witness.anyone_alive());
}

TEST(TheOnlyContainment, IsNoReasonForANote) {
  bool noted = false;
  Runtime runtime({.on_note = [&](const std::string& /*note*/) { noted = true; }});
  auto range = start(runtime, {.argv = {"true"}});
  Delivery<Status> settled;  // By callback, which comes after any note.
  range.wait({}, settled);
  EXPECT_EQ(settled.take().containment, Containment::process_group);
  EXPECT_FALSE(noted);
}

}  // namespace
}  // namespace paddock::test
