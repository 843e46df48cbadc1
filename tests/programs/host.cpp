// An app that uses the library: paddock-test-host CONTAINMENT ENDING PROGRAM [ARG...]
// It starts the program, and when its own input ends it leaves in the way that ENDING names.
// With `wait` it waits for the range instead, and passes on the exit code.
// With `work-during-exit` it starts no program, but terminals.
#include <cstdlib>
#include <iostream>
#include <limits>
#include <paddock/paddock.hpp>
#include <stdexcept>

namespace {

constexpr int own_exit_code = 7;

/// Nothing for `auto`.
std::optional<paddock::Containment> containment_named(std::string_view wanted) {
  using enum paddock::Containment;
  for (const auto containment : {systemd_scope, cgroup, job_object, subreaper, process_group}) {
    if (name(containment) == wanted) return containment;
  }
  return std::nullopt;
}

/// Ends the program unless a terminal, with a shell that is watched, gives a command's exit code.
void use_a_terminal(paddock::Runtime& runtime) {
  const auto opened = runtime.open_terminal("host", {.argv = {"bash", "--norc"}});
  const auto reply =
      opened.and_then([](const auto& shell) { return shell.terminal.send({.text = "(exit 3)"}); });
  if (!reply || reply->exit_code != 3 || !opened->terminal.close().range.confirmed_empty) std::abort();
}

/// Handlers run in reverse order, so this one finds the library as its threads do late in an `exit`.
[[noreturn]] void work_during_exit(const paddock::RuntimeOptions& options) {
  static paddock::Runtime* runtime = nullptr;
  if (std::atexit([] { use_a_terminal(*runtime); }) != 0) std::abort();
  runtime = new paddock::Runtime(options);
  use_a_terminal(*runtime);
  std::exit(own_exit_code);
}

int serve(const std::vector<std::string>& argv) {
  const paddock::RuntimeOptions options{.grace = std::chrono::milliseconds(100),
                                        .containment = containment_named(argv.at(1))};
  const std::string& ending = argv.at(2);
  if (ending == "work-during-exit") work_during_exit(options);
  paddock::Runtime runtime(options);
  auto range = runtime.start({.argv = {argv.begin() + 3, argv.end()}});
  if (!range) {
    std::cerr << range.error().message << '\n';
    return EXIT_FAILURE;
  }
  if (ending == "wait") {
    const paddock::Status status = range->wait();
    std::cerr << status.detail;
    return status.confirmed_empty ? status.exit_code.value_or(EXIT_FAILURE) : EXIT_FAILURE;
  }
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
  if (ending == "exit") std::exit(own_exit_code);  // Runs no destructor of ours.
  if (ending == "caught-exception") throw std::range_error("main catches this");
  if (ending == "uncaught-exception") throw std::logic_error("nobody catches this");
  return own_exit_code;
}

}  // namespace

// This program may exit with its runtime alive, and so before a worker's finished thread has been joined.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
extern "C" const char* __tsan_default_options() { return "report_thread_leaks=0"; }

int main(int argc, char** argv) {
  try {
    return serve({argv, argv + argc});
  } catch (const std::range_error&) {
    return own_exit_code;
  }
}
