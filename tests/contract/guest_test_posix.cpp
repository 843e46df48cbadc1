// The host's state does not reach the command, and the library does not change the host's state.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "contract/contract.hpp"

namespace paddock::test {
namespace {

/// For its lifetime this process has all that a command must not inherit.
class UntidyHost {
 public:
  UntidyHost() {
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &term, &mask_);
  }
  UntidyHost(const UntidyHost&) = delete;
  UntidyHost& operator=(const UntidyHost&) = delete;
  ~UntidyHost() {
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
    std::signal(SIGPIPE, on_pipe_);
    std::signal(SIGINT, on_interrupt_);
    close(inheritable_);
  }

 private:
  sigset_t mask_{};
  void (*on_pipe_)(int) = std::signal(SIGPIPE, SIG_IGN);
  void (*on_interrupt_)(int) = std::signal(SIGINT, SIG_IGN);
  int inheritable_ = fcntl(STDERR_FILENO, F_DUPFD, 100);
};

/// The action for each signal, and whether this thread blocks it.
std::vector<std::pair<void (*)(int), int>> signal_state() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  std::vector<std::pair<void (*)(int), int>> state;
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    state.emplace_back(action.sa_handler, sigismember(&blocked, number));
  }
  return state;
}

CONTRACT_SUITE(CleanStart, all_containments());

TEST_P(CleanStart, GivesTheCommandNothingOfTheHosts) {
  const UntidyHost untidy;
  EXPECT_EQ(output_of({.argv = child({"start-state"})}),
            "descriptors: 0 1 2\nignored or blocked:\nnull input: true\npipe output: true\n"
            "own session: true\nterminal: false\n");
}

TEST_P(CleanStart, LetsAPipelineEndQuietly) {
  const UntidyHost untidy;
  EXPECT_EQ(output_of({.script = "yes | head -1"}), "y\n");
}

TEST_P(CleanStart, LetsAStopWorkByTerm) {
  const UntidyHost untidy;
  Runtime runtime(options(endless_grace));
  auto range = start(runtime, {.argv = {"sleep", "60"}});
  EXPECT_EQ(stop_and_await(range).signal, SIGTERM);
}

CONTRACT_SUITE(GoodGuest, all_containments());

TEST_P(GoodGuest, LeavesSignalsAlone) {
  const auto before = signal_state();
  Runtime runtime(options());
  auto range = start(runtime, {.argv = {"sleep", "60"}, .input = std::string(1 << 20, 'x')});
  EXPECT_TRUE(signal_state() == before);
  stop_and_await(range);
  runtime.shutdown();
  EXPECT_TRUE(signal_state() == before);
}

TEST_P(GoodGuest, StillWorksWhileTheHostsStaticsAreDestroyed) {
  Program app(host("work-during-exit", {}));
  EXPECT_EQ(app.wait().exit_code, 7);
  EXPECT_EQ(app.output(), "");
}

TEST_P(GoodGuest, LeavesTheHostsChildrenAlone) {
  Program finished(child({"exit", "9"}));
  Program running(child({"cat"}));
  siginfo_t unreaped{};
  ASSERT_EQ(waitid(P_PID, static_cast<id_t>(finished.pid()), &unreaped, WEXITED | WNOWAIT), 0);
  {
    Runtime runtime(options());
    auto range = start(runtime, {.argv = {"sleep", "60"}});
    EXPECT_TRUE(proven_empty(stop_and_await(range), State::killed));
  }
  EXPECT_EQ(finished.wait().exit_code, 9);
  running.close_input();
  EXPECT_EQ(running.wait().exit_code, 0);
}

}  // namespace
}  // namespace paddock::test
