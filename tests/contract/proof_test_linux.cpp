// Proof, identity and the choice of containment, where Linux lets a test force the hard cases.
#include <linux/sched.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <system_error>
#include <thread>

#include "contract/contract_linux.hpp"
#include "os/process/signal_posix.hpp"

namespace paddock::test {
namespace {

/// An unrelated process that has a chosen id, and leads the group of that id.
class Bystander {
 public:
  explicit Bystander(std::int64_t id) : pid_(static_cast<pid_t>(id)) {
    clone_args arguments{};
    arguments.exit_signal = SIGCHLD;
    arguments.set_tid = reinterpret_cast<std::uintptr_t>(&pid_);
    arguments.set_tid_size = 1;
    const long result = syscall(SYS_clone3, &arguments, sizeof arguments);
    if (result < 0) throw std::system_error(errno, std::generic_category(), "reusing a process id");
    if (result == 0) {
      // Bare system calls, because neither the C library nor a sanitizer knows of this process.
      const timespec lifetime{.tv_sec = 60, .tv_nsec = 0};
      syscall(SYS_close_range, 0, ~0U, 0);
      syscall(SYS_nanosleep, &lifetime, nullptr);
      syscall(SYS_exit, 0);
    }
    setpgid(pid_, pid_);
  }
  Bystander(const Bystander&) = delete;
  Bystander& operator=(const Bystander&) = delete;
  ~Bystander() {
    // The first fatal signal decides how a process ends, so any other one shows here.
    kill(pid_, SIGVTALRM);
    int status = 0;
    EXPECT_EQ(waitpid(pid_, &status, 0), pid_);
    EXPECT_EQ(WTERMSIG(status), SIGVTALRM) << "the bystander was signalled";
  }

 private:
  pid_t pid_;
};

/// The id of the escapee, once it is older than a clock tick. Start times are no finer than that, and only a
/// privileged choice of id, as here, can reuse one within a tick.
std::int64_t await_aged_escapee(Witness& witness) {
  const auto id = witness.await_number("escaped");
  std::this_thread::sleep_for(2000ms / sysconf(_SC_CLK_TCK));
  return id;
}

class AsRootReusedIds : public Contract {
  void SetUp() override {
    if (environment_variable("PADDOCK_TEST_PID_NAMESPACE").empty()) GTEST_SKIP() << "needs a pid namespace";
    Contract::SetUp();
  }
};
INSTANTIATE_TEST_SUITE_P(, AsRootReusedIds, testing::ValuesIn(all_containments()), test_name);

TEST_P(AsRootReusedIds, OfAFinishedCommandAreNeverSignalled) {
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"exit", "0"})});
  ASSERT_TRUE(proven_empty(await(range), State::completed));
  const Bystander bystander(range.pid());
  stop_and_await(range);
  runtime.shutdown();
}

TEST_P(AsRootReusedIds, OfAProcessSeenEarlierAreNeverSignalled) {
  Witness witness;
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"outlive-child", witness.path()})});
  const auto id = await_aged_escapee(witness);
  ASSERT_TRUE(lists(range.processes(), id));
  ASSERT_EQ(kill(static_cast<pid_t>(id), SIGTERM), 0);
  witness.await("reaped");
  const Bystander bystander(id);
  EXPECT_FALSE(lists(range.processes(), id));
  EXPECT_TRUE(proven_empty(stop_and_await(range), State::killed));
}

TEST_P(AsRootReusedIds, FreedBetweenTermAndKillAreNeverSignalled) {
  Witness witness;
  Runtime runtime(options(500ms));
  auto range = start(runtime, {.argv = child({"outlive-child", witness.path()})});
  const auto id = await_aged_escapee(witness);
  range.stop();
  witness.await("reaped");
  const Bystander bystander(id);
  EXPECT_TRUE(proven_empty(await(range), State::killed));
}

class AsUserChildThatBecameRoot : public Contract {
 protected:
  void SetUp() override {
    if (setuid_child().empty()) GTEST_SKIP() << "needs root, to prepare a set-user-id program";
    Contract::SetUp();
  }
  static std::string setuid_child() { return environment_variable("PADDOCK_TEST_SETUID_CHILD"); }
};
INSTANTIATE_TEST_SUITE_P(, AsUserChildThatBecameRoot, testing::ValuesIn(all_containments()), test_name);

TEST_P(AsUserChildThatBecameRoot, IsKilledByACgroupAndOtherwiseReported) {
  auto witness = std::make_unique<Witness>();
  Runtime runtime(options());
  auto range = start(
      runtime, {.argv = {"sh", "-c", "\"$@\"; :", "sh", setuid_child(), "become-root", witness->path()}});
  const auto survivor = witness->await_number("escaped");
  const auto asked = Clock::now();
  const Status status = stop_and_await(range);
  if (GetParam() != Containment::subreaper && GetParam() != Containment::process_group) {
    EXPECT_TRUE(proven_empty(status, State::killed));
    EXPECT_FALSE(witness->anyone_alive());
    return;
  }
  EXPECT_LT(Clock::now() - asked, patience) << "the wait must return by itself";
  EXPECT_TRUE(witness->anyone_alive());
  EXPECT_EQ(status.state, State::stopping);
  EXPECT_FALSE(status.confirmed_empty);
  EXPECT_TRUE(contains(status.detail, "could not confirm the range is gone"));
  EXPECT_TRUE(lists(status.processes, survivor));

  // Proof that comes late still counts. There is no event for it: a wait on an unconfirmed range returns at
  // once.
  witness.reset();
  const auto deadline = Clock::now() + patience;
  while (!await(range).settled() && Clock::now() < deadline) poll(nullptr, 0, 5);
  EXPECT_TRUE(proven_empty(range.status(), State::killed));
}

CONTRACT_SUITE(Resources, all_containments());

TEST_P(Resources, AreAllReturnedWhenTheRuntimeEnds) {
  const auto descriptors = open_descriptors();
  const auto cgroups = cgroups_made();
  for (const bool reuse : {false, true}) {
    auto chosen = options();
    chosen.reuse_keepers = reuse;
    Runtime runtime(chosen);
    auto finished = start(runtime, {.argv = child({"cat"}), .input = "text"}, {.err = stream::Collect{}});
    auto stopped = start(runtime, {.argv = {"sleep", "60"}});
    EXPECT_FALSE(runtime.start({.argv = {"no-such-program"}}));
    await(finished);
    stop_and_await(stopped);
  }
  EXPECT_EQ(open_descriptors(), descriptors);
  EXPECT_EQ(cgroups_made(), cgroups);
  EXPECT_FALSE(has_children());
}

CONTRACT_SUITE(Orphans, sealed_containments());

TEST_P(Orphans, AreReapedWhileTheCommandRuns) {
  // A zombie keeps its entry in /proc, so this script ends only if every orphan is reaped.
  EXPECT_EQ(output_of({.script = "for pid in $(for i in $(seq 200); do (true & echo $!); done); do "
                                 "while [ -e /proc/$pid ]; do sleep 0.01; done; done; echo reaped"}),
            "reaped\n");
}

TEST_P(Orphans, ThatForkAndExitInAChainAreAlwaysListed) {
  Witness witness;
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"escape", witness.path(), "setsid-chain"})});
  witness.await("escaped");
  witness.await("ready");
  for (int look = 0; look < 200; ++look) ASSERT_GE(range.processes().size(), 2U) << "look " << look;
}

/// Makes every write to the sockets of a child fail, with nothing for the writer's `poll` to see.
int deafen(std::int64_t pid) {
  const os::Handle process = os::open_pid(pid);
  int sockets = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/" + std::to_string(pid) + "/fd")) {
    const os::Handle copy(syscall(SYS_pidfd_getfd, process.fd(), std::stoi(entry.path().filename()), 0));
    if (shutdown(copy.fd(), SHUT_RD) == 0) ++sockets;
  }
  return sockets;
}

CONTRACT_SUITE(FailedReports, all_containments());

// As when the host dies between the keeper's waking and its report.
TEST_P(FailedReports, StopTheRangeWithNoOtherSignOfTheHostsEnd) {
  Witness witness;
  const TempFolder folder;
  const auto cue = folder.path() / "cue";
  Arguments argv = child({"stubborn", witness.path()});
  argv.insert(argv.begin(), {"sh", "-c", R"("$@" & until [ -e "$0" ]; do sleep 0.01; done)", cue});
  Program app(host("exit", argv));
  witness.await("ready");

  // It would take the end of its input for the keeper's death, and clear up by itself.
  ASSERT_EQ(kill(static_cast<pid_t>(app.pid()), SIGSTOP), 0);
  ASSERT_EQ(waitpid(static_cast<pid_t>(app.pid()), nullptr, WUNTRACED), app.pid());
  ASSERT_GT(deafen(app.pid()), 0);
  const std::ofstream made(cue);
  EXPECT_TRUE(witness.await_all_gone());
}

CONTRACT_SUITE(Cgroups, std::vector{Containment::cgroup});

TEST_P(Cgroups, AreNotProofForAProcessThatMovedOut) {
  Witness witness;
  Runtime runtime(options());
  Arguments argv = child({"stubborn", witness.path()});
  argv.insert(argv.begin(),
              {"sh", "-c", "echo 0 >\"$0\" && setsid -f \"$@\"", own_cgroup() / "cgroup.procs"});
  auto range = start(runtime, {.argv = argv});
  witness.await("ready");
  EXPECT_EQ(await(range, Event::exit).state, State::running);
  EXPECT_TRUE(proven_empty(stop_and_await(range), State::killed));
  EXPECT_FALSE(witness.anyone_alive());
}

TEST_P(Cgroups, OfADeadHostAndKeeperAreSweptByTheNextStartAndNoOthers) {
  Witness abandoned;
  Witness living;
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"linger", living.path()})});
  living.await("ready");
  const auto cgroups = cgroups_made();
  Arguments argv = child({"stubborn", abandoned.path()});
  argv.insert(argv.begin(), {"sh", "-c", "echo keeper $PPID >\"$0\" && exec \"$@\"", abandoned.path()});
  Program app(host("exit", argv));
  abandoned.await("ready");

  // Each would clear up after the other, so the host is held still first.
  const auto keeper = static_cast<pid_t>(abandoned.await_number("keeper"));
  const os::Handle keepers_process = os::open_pid(keeper);
  pollfd keepers_end{keepers_process.fd(), POLLIN, 0};
  ASSERT_EQ(kill(static_cast<pid_t>(app.pid()), SIGSTOP), 0);
  ASSERT_EQ(waitpid(static_cast<pid_t>(app.pid()), nullptr, WUNTRACED), app.pid());
  ASSERT_EQ(kill(keeper, SIGKILL), 0);
  ASSERT_EQ(poll(&keepers_end, 1, static_cast<int>(patience.count())), 1);
  app.kill();
  app.wait();
  ASSERT_TRUE(abandoned.anyone_alive());

  const Runtime next;
  EXPECT_FALSE(abandoned.anyone_alive());
  EXPECT_EQ(cgroups_made(), cgroups);
  EXPECT_TRUE(living.anyone_alive());
}

TEST_P(Cgroups, AreRemovedWithThoseThatTheCommandMade) {
  const auto before = cgroups_made();
  output_of({.script =
                 "ours=$(sed -n \"s|^0::.*/${TOP##*/}|$TOP|p\" /proc/self/cgroup) && [ -d \"$ours\" ] && "
                 "mkdir -p \"$ours/a/b\" && echo 0 >\"$ours/a/b/cgroup.procs\"",
             .env = {{"TOP", own_cgroup()}}});
  EXPECT_EQ(cgroups_made(), before);
}

CONTRACT_SUITE(AsUserCgroups, std::vector{Containment::cgroup});

TEST_P(AsUserCgroups, ThatAreSlowToLetGoOfTheLastProcessHaveNoLeftovers) {
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"cat"}), .keep_stdin = true}, {.linger = 0ms});
  const auto cgroups = cgroups_made();
  const auto cgroup = std::ranges::find_if(cgroups, [&](const std::string& folder) {
    std::int64_t member = 0;
    return std::ifstream(folder + "/cgroup.procs") >> member && member == range.pid();
  });
  ASSERT_NE(cgroup, cgroups.end());
  // Like a process in the middle of its exit, this one keeps the cgroup populated, and is not listed.
  Program unlisted(child({"cat"}));
  ASSERT_TRUE(std::ofstream(*cgroup + "/cgroup.procs") << unlisted.pid() << std::flush);
  std::filesystem::permissions(*cgroup + "/cgroup.procs", std::filesystem::perms::owner_write);

  ASSERT_TRUE(range.close_input());
  await(range, Event::exit);
  EXPECT_EQ(range.wait({.timeout = 100ms}).state, State::running);
  unlisted.close_input();
  EXPECT_EQ(unlisted.wait().exit_code, 0);
  const Status status = await(range);
  EXPECT_TRUE(proven_empty(status, State::completed));
  EXPECT_EQ(status.cause, std::nullopt);
}

/// For its lifetime an ordinary user can make no cgroup.
class ReadOnlyCgroup {
 public:
  ReadOnlyCgroup() { set_writable(std::filesystem::perm_options::remove); }
  ReadOnlyCgroup(const ReadOnlyCgroup&) = delete;
  ReadOnlyCgroup& operator=(const ReadOnlyCgroup&) = delete;
  ~ReadOnlyCgroup() { set_writable(std::filesystem::perm_options::add); }

 private:
  static void set_writable(std::filesystem::perm_options change) {
    auto folders = cgroups_made();
    folders.push_back(own_cgroup());
    // A range's cgroup may be removed at any moment.
    std::error_code ignored;
    for (const auto& folder : folders)
      std::filesystem::permissions(folder, std::filesystem::perms::owner_write, change, ignored);
  }
};

CONTRACT_SUITE(AsUserChoice, std::vector{Containment::cgroup});

TEST_P(AsUserChoice, FollowsTheMachineWithOneNote) {
  Arguments notes;
  Runtime runtime({.on_note = [&](std::string note) { notes.push_back(std::move(note)); }});
  const auto containment_of_next_command = [&] {
    auto range = start(runtime, {.argv = child({"arguments", "once"})});
    // By callback, which comes after any note.
    Delivery<Status> settled;
    range.wait({}, settled);
    const Status status = settled.take();
    EXPECT_EQ(range.output().bytes, "[once]");
    return status.containment;
  };
  EXPECT_EQ(containment_of_next_command(), Containment::cgroup);
  EXPECT_EQ(notes, Arguments{});
  for (int round = 0; round < 2; ++round) {
    {
      const ReadOnlyCgroup read_only;
      EXPECT_EQ(containment_of_next_command(), Containment::subreaper);
      EXPECT_EQ(containment_of_next_command(), Containment::subreaper);
    }
    EXPECT_EQ(containment_of_next_command(), Containment::cgroup);
  }
  ASSERT_EQ(notes.size(), 1U);
  EXPECT_TRUE(contains(notes[0], "weaker process containment"));
  EXPECT_TRUE(contains(notes[0], "subreaper"));
  EXPECT_TRUE(contains(notes[0], "cgroup")) << "the reason";
}

TEST_P(AsUserChoice, ByNameIsAnErrorWhereItIsUnavailable) {
  Witness witness;
  const ReadOnlyCgroup read_only;
  const auto range = Runtime(options()).start({.argv = child({"linger", witness.path()})});
  ASSERT_FALSE(range);
  EXPECT_EQ(range.error().code, ErrorCode::containment_unavailable);
  EXPECT_EQ(witness.count("ready"), 0);
}

}  // namespace
}  // namespace paddock::test
