#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <iostream>

#include "programs/child.hpp"

namespace paddock::test {
namespace {

constexpr int highest_descriptor = 1023;
int witness = -1;
std::string witness_name;

[[noreturn]] void fail(const char* what) {
  std::perror(what);
  _exit(99);
}

void set_action(int number, void (*action)(int)) {
  if (std::signal(number, action) == SIG_ERR) fail("signal");
}

pid_t fork_or_fail() {
  const pid_t pid = fork();
  if (pid < 0) fail("fork");
  return pid;
}

void fork_and_leave_child() {
  if (fork_or_fail() != 0) _exit(0);
}

/// A pipe without a reader reports an error to its writers. On macOS it does not, but its name goes too.
bool witness_is_gone(std::chrono::milliseconds wait) {
  pollfd pipe{.fd = witness, .events = 0, .revents = 0};
  return poll(&pipe, 1, static_cast<int>(wait.count())) > 0 ||
         (access(witness_name.c_str(), F_OK) != 0 && errno == ENOENT);
}

[[noreturn]] void announce_escape_and_linger() {
  say("escaped " + std::to_string(getpid()));
  linger();
}

/// One process is alive at a time, and none for long enough to be found in a snapshot and then signalled.
[[noreturn]] void run_chain(bool new_sessions) {
  const auto end = std::chrono::steady_clock::now() + lifetime / 2;
  for (int step = 0; std::chrono::steady_clock::now() < end && !witness_is_gone({}); ++step) {
    if (new_sessions) setsid();
    if (step == 20) say("escaped 0");
    fork_and_leave_child();
  }
  _exit(0);
}

void close_all_descriptors() {
  for (int descriptor = 0; descriptor <= highest_descriptor; ++descriptor) close(descriptor);
}

[[noreturn]] void restart_without_environment(const std::string& program, const std::string& witness_path) {
  std::array<char*, 1> no_variables{};
  execle(program.c_str(), program.c_str(), "escapee", witness_path.c_str(), nullptr, no_variables.data());
  _exit(99);
}

[[noreturn]] void become_escapee(const std::vector<std::string>& argv) {
  const std::string& escape = argv.at(3);
  if (escape == "nohup") {
    set_action(SIGHUP, SIG_IGN);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
  } else if (escape == "setsid") {
    setsid();
  } else if (escape.ends_with("daemon")) {
    setsid();
    fork_and_leave_child();
    if (escape == "closed-daemon" || escape == "bare-daemon") close_all_descriptors();
    if (escape == "closed-daemon") join_witness(argv.at(2));
    if (escape == "unnamed-daemon" || escape == "bare-daemon")
      restart_without_environment(argv[0], argv.at(2));
  } else if (escape == "ignores-signals") {
    ignore_requests_to_stop();
  } else if (escape == "stopped") {
    say("escaped " + std::to_string(getpid()));
    kill(getpid(), SIGSTOP);
    linger();
  } else if (escape == "own-group") {
    setpgid(0, 0);
  } else if (escape == "bare-setsid") {
    setsid();
    close_all_descriptors();
    restart_without_environment(argv[0], argv.at(2));
  } else if (escape == "chain" || escape == "setsid-chain") {
    run_chain(escape == "setsid-chain");
  } else if (escape != "plain" && escape != "background") {
    fail("unknown escape");
  }
  announce_escape_and_linger();
}

/// `escape WITNESS NAME`. The escape is complete once both "escaped PID" and "ready" have been said.
int escape(const std::vector<std::string>& argv) {
  const std::string& name = argv.at(3);
  const pid_t escapee = fork_or_fail();
  if (escapee == 0) become_escapee(argv);
  if (name == "stopped" || name.ends_with("daemon") || name.ends_with("chain")) {
    waitpid(escapee, nullptr, WUNTRACED);
  }
  say("ready");
  if (name == "background" || name == "nohup" || name == "abandoned-daemon") return 0;
  linger();
}

/// `bystander WITNESS child|orphan|leader [DESCRIPTOR FILE]`. It blocks all signals, so that a test can see
/// any that came. An orphan's first ancestor exits, and a leader's stays.
[[noreturn]] void stand_by(const std::vector<std::string>& argv) {
  sigset_t all;
  sigfillset(&all);
  sigdelset(&all, SIGCHLD);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  if (argv.size() > 5 && dup2(open(argv[5].c_str(), O_WRONLY), std::stoi(argv[4])) < 0) fail("dup2");
  if (argv.at(3) == "leader" && fork_or_fail() != 0) linger();
  if (argv.at(3) != "child") {
    const pid_t parent = getpid();
    fork_and_leave_child();
    setsid();
    while (getppid() == parent) poll(nullptr, 0, 1);
  }
  say("standing " + std::to_string(getpid()));
  linger();
}

/// Ignores TERM, and has a child in another session that obeys it. Says when that child's id is free again.
[[noreturn]] void outlive_child() {
  ignore_requests_to_stop();
  const pid_t pid = fork_or_fail();
  if (pid == 0) {
    setsid();
    set_action(SIGTERM, SIG_DFL);
    announce_escape_and_linger();
  }
  waitpid(pid, nullptr, 0);
  say("reaped");
  linger();
}

/// Answers TERM by starting stubborn children, which a list made before the stop does not hold.
[[noreturn]] void breed_when_asked_to_stop() {
  sigset_t term;
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  sigprocmask(SIG_BLOCK, &term, nullptr);
  say("ready");
  int number = 0;
  sigwait(&term, &number);
  for (int i = 0; i < 10; ++i) {
    if (fork_or_fail() == 0) linger();
  }
  say("bred");
  _exit(0);
}

/// As `sudo` does, after which the user who started it may no longer signal it.
[[noreturn]] void become_root() {
  if (setuid(0) != 0) fail("setuid");
  ignore_requests_to_stop();
  announce_escape_and_linger();
}

void print_start_state() {
  std::cout << "descriptors:";
  for (int descriptor = 0; descriptor <= highest_descriptor; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) >= 0) std::cout << ' ' << descriptor;
  }
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, nullptr, &blocked);
  std::cout << "\nignored or blocked:";
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) != 0) continue;
    if (action.sa_handler != SIG_DFL || sigismember(&blocked, number) == 1) std::cout << ' ' << number;
  }
  struct stat input{};
  struct stat output{};
  struct stat null{};
  if (fstat(0, &input) != 0 || fstat(1, &output) != 0 || stat("/dev/null", &null) != 0) fail("stat");
  std::cout << std::boolalpha << "\nnull input: " << (S_ISCHR(input.st_mode) && input.st_rdev == null.st_rdev)
            << "\npipe output: " << static_cast<bool>(S_ISFIFO(output.st_mode))
            << "\nown session: " << (getsid(0) == getpid())
            << "\nterminal: " << (open("/dev/tty", O_RDONLY) >= 0) << '\n';
}

}  // namespace

void prepare(const std::string& role) {
  alarm(lifetime.count());
  // One test makes a set-user-id copy of this program, which must be good for nothing else.
  if (getuid() != geteuid() && role != "become-root") _exit(99);
}

void join_witness(const std::string& path) {
  // With the caller's own rights, in the set-user-id copy too.
  const uid_t effective = geteuid();
  if (seteuid(getuid()) != 0) fail("seteuid");
  witness_name = path;
  witness = open(path.c_str(), O_WRONLY | O_NONBLOCK);
  if (witness < 0 || seteuid(effective) != 0) fail(path.c_str());
}

void say(const std::string& line) {
  const std::string whole = line + "\n";
  if (write(witness, whole.data(), whole.size()) < 0) fail("write");
}

void linger() {
  constexpr std::chrono::seconds step{1};
  for (auto waited = step; waited <= lifetime && !witness_is_gone(step);) waited += step;
  _exit(0);
}

void ignore_requests_to_stop() {
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) set_action(number, SIG_IGN);
}

std::optional<int> play_native_role(const std::vector<std::string>& argv) {
  const std::string& role = argv.at(1);
  if (role == "start-state") {
    print_start_state();
    return 0;
  }
  if (argv.size() < 3) return std::nullopt;
  join_witness(argv[2]);
  if (role == "escape") return escape(argv);
  if (role == "escapee") announce_escape_and_linger();
  if (role == "outlive-child") outlive_child();
  if (role == "bystander") stand_by(argv);
  if (role == "breed") breed_when_asked_to_stop();
  if (role == "become-root") become_root();
  return std::nullopt;
}

}  // namespace paddock::test

int main(int argc, char** argv) { return paddock::test::play({argv, argv + argc}); }
