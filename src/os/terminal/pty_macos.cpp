#include <sys/syslimits.h>

#include "os/system/posix.hpp"
#include "os/terminal/pty.hpp"

namespace paddock::os {

std::size_t longest_terminal_line() { return MAX_CANON - 1; }

// Only a debugger may see what a thread waits for.
Pty::Awaited Pty::is_awaited_by(std::uint64_t /*device*/, const ProcessTable& /*foreground*/,
                                const ProcessTable& /*members*/) {
  return Awaited::unknown;
}

}  // namespace paddock::os
