#include <sys/ioctl.h>
#include <sys/syslimits.h>

#include "os/process/signal_posix.hpp"
#include "os/system/posix.hpp"
#include "os/terminal/pty.hpp"
#include "os/terminal/pty_posix.hpp"

namespace paddock::os {

std::size_t longest_terminal_line() { return MAX_CANON - 1; }

// Only a debugger may see what a thread waits for.
Pty::Awaited Pty::is_awaited_by(std::uint64_t /*device*/, const ProcessTable& /*foreground*/,
                                const ProcessTable& /*members*/) {
  return Awaited::unknown;
}

// Turning ICANON on makes the kernel type the queued input anew, as soon as anyone looks at the queue. So we
// look while the echo is off.
void gather_lines_again(int terminal, const termios& modes) {
  termios silent = modes;
  silent.c_lflag &= ~tcflag_t{ECHO | ECHONL};
  ::tcsetattr(terminal, TCSANOW, &silent);
  int queued = 0;
  ::ioctl(terminal, FIONREAD, &queued);
  ::tcsetattr(terminal, TCSANOW, &modes);
}

// TIOCSIG also discards the queued input and output here, so it is only for a group that we may not signal.
bool Pty::signal_foreground(Signal signal) const {
  const auto group = static_cast<pid_t>(foreground_group());
  if (group <= 1) return false;
  return ::killpg(group, signal_number(signal)) == 0 ||
         (errno == EPERM && ::ioctl(master_.fd(), TIOCSIG, signal_number(signal)) == 0);
}

}  // namespace paddock::os
