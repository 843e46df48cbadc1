#include "terminal/shell_link.hpp"

namespace paddock::terminal {

// The hooks talk through FIFOs, and their proof rests on a POSIX terminal's input queue. No shell is watched.
Result<std::unique_ptr<ShellLink>> ShellLink::open(Command& /*command*/, const std::string& /*nonce*/,
                                                   const Answer& /*answer*/) {
  return nullptr;
}

}  // namespace paddock::terminal
