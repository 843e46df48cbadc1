#include "cli/commands.hpp"
#include "shell/run.hpp"

namespace paddock::cli {

int execute(const Shell& options) {
  return shell::run(shell::Invocation::under(options.agent, options.argv));
}

}  // namespace paddock::cli
