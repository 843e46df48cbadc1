#include "cli/app_terminal.hpp"

#include <grp.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <cstdlib>

#include "os/process/process.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "text/utf8.hpp"

namespace paddock::cli::app_terminal {
namespace {

constexpr int master = 3;

}  // namespace

Result<std::string> unlock(bool utf8) {
  std::array<char, 128> name{};
  if (::grantpt(master) != 0 || ::unlockpt(master) != 0 || ::ptsname_r(master, name.data(), name.size()) != 0)
    return os::cannot("open a terminal");
  if (termios modes{}; utf8 && ::tcgetattr(master, &modes) == 0) {
    modes.c_iflag |= IUTF8;
    ::tcsetattr(master, TCSANOW, &modes);
  }
  return name.data();
}

Result<void> resize(int cols, int rows) {
  const winsize size{static_cast<unsigned short>(rows), static_cast<unsigned short>(cols), 0, 0};
  if (::ioctl(master, TIOCSWINSZ, &size) != 0) return os::cannot("resize the terminal");
  return {};
}

std::string foreground_program() {
  const auto words = os::arguments_of(::tcgetpgrp(master));
  return words.empty() ? "" : words.front();
}

Error become(const Start& start) {
  if (::ioctl(STDIN_FILENO, TIOCSCTTY, 0) != 0) return os::cannot("take the terminal").value();
  if (::chdir(start.folder.c_str()) != 0)
    return os::cannot("enter the folder '" + text::one_line(start.folder) + "'").value();
  const bool sheds_groups = start.user && ::geteuid() == 0;
  if ((sheds_groups && ::setgroups(0, nullptr) != 0) || (start.group && ::setgid(*start.group) != 0) ||
      (start.user && ::setuid(*start.user) != 0))
    return os::cannot("change the user").value();
  ::execvp(start.argv.front().c_str(), os::c_strings(start.argv).data());
  const auto cause = os::last_error();
  return os::cannot("run '" + text::one_line(start.argv.front()) + "'", cause).value();
}

}  // namespace paddock::cli::app_terminal
