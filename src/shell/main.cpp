#include "foreground/messages.hpp"
#include "os/host/console.hpp"
#include "shell/run.hpp"

namespace {

constexpr std::string_view usage = R"(Usage: paddock-shell [-c] STRING

Runs a command line under your bash or zsh, and returns as soon as that has. What it leaves running becomes a job
in 'paddock ps', and ends with the agent. It is for any agent that has a setting for its shell.
)";

}  // namespace

int main(int argc, char** argv) try {
  using namespace paddock;
  const std::vector<std::string> arguments = os::console::prepare(argc, argv);
  if (arguments.size() == 2 && arguments[1] == "--help") return os::console::write(usage) ? 0 : 1;
  return shell::run(shell::Invocation::from(arguments));
} catch (const std::exception& error) {
  paddock::foreground::say(error.what());
  return paddock::foreground::own_failure;
}
