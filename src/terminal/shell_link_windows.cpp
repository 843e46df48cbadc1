#include "terminal/shell_link.hpp"

namespace paddock::terminal {

// The hooks talk through FIFOs, and their proof rests on a POSIX terminal's input queue. No shell is watched.
Result<std::unique_ptr<ShellLink>> ShellLink::open(Command& command, const Handlers& /*handlers*/) {
  command.env["HISTFILE"] = "/dev/null";  // For Git Bash and its kin.
  return nullptr;
}

}  // namespace paddock::terminal
