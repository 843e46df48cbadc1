#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <cstdlib>

#include "os/ipc/pipe.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "os/terminal/pty.hpp"
#include "os/terminal/pty_posix.hpp"

namespace paddock::os {
namespace {

/// While this lives, an unfinished line can be read.
class LinesUngathered {
 public:
  explicit LinesUngathered(const Handle& terminal) : terminal_(terminal.fd()) {
    ::tcgetattr(terminal_, &modes_);
    termios bytewise = modes_;
    bytewise.c_lflag &= ~tcflag_t{ICANON};
    bytewise.c_cc[VMIN] = 1;
    bytewise.c_cc[VTIME] = 0;
    ::tcsetattr(terminal_, TCSANOW, &bytewise);
  }
  LinesUngathered(const LinesUngathered&) = delete;
  LinesUngathered& operator=(const LinesUngathered&) = delete;
  ~LinesUngathered() { gather_lines_again(terminal_, modes_); }

 private:
  int terminal_;
  termios modes_{};
};

}  // namespace

Result<Pty::Ends> Pty::open(int cols, int rows) {
  master_ = open_file("/dev/ptmx", O_RDWR);
  std::array<char, 128> name{};
  if (!master_ || ::grantpt(master_.fd()) != 0 || ::unlockpt(master_.fd()) != 0 ||
      ::ptsname_r(master_.fd(), name.data(), name.size()) != 0) {
    if (errno == ENOSPC || errno == ENXIO)  // The second is how macOS says it.
      return fail(ErrorCode::system, "cannot open a terminal: the system has no more of them");
    return cannot("open a terminal");
  }
  // Opened twice, so that the command's does not share our non-blocking mode.
  slave_ = open_file(name.data(), O_RDWR | O_NONBLOCK);
  const Handle theirs = open_file(name.data(), O_RDWR);
  termios modes{};
  if (!slave_ || !theirs || ::tcgetattr(slave_.fd(), &modes) != 0) return cannot("open a terminal");
  modes.c_iflag |= IUTF8;
  ::tcsetattr(slave_.fd(), TCSANOW, &modes);
  resize(cols, rows);

  Ends ends;
  ends.theirs.resize(3);
  for (auto [copy, original] : {std::pair<Handle*, const Handle*>{&ends.output, &master_},
                                {&ends.input, &master_},
                                {ends.theirs.data(), &theirs},
                                {&ends.theirs[1], &theirs},
                                {&ends.theirs[2], &theirs}}) {
    auto made = duplicate(original->native(), "a terminal");
    if (!made) return fail(made.error());
    *copy = std::move(*made);
  }
  return ends;
}

void Pty::close() {
  slave_.close();
  master_.close();
}

void Pty::resize(int cols, int rows) const {
  const winsize size{static_cast<unsigned short>(rows), static_cast<unsigned short>(cols), 0, 0};
  ::ioctl(master_.fd(), TIOCSWINSZ, &size);
}

void Pty::resume_output() const { ::tcflow(slave_.fd(), TCOON); }

bool Pty::repaints() { return false; }

Pty::Modes Pty::modes() const {
  termios modes{};
  ::tcgetattr(master_.fd(), &modes);
  return {
      .longest_line = (modes.c_lflag & ICANON) != 0 ? std::optional(longest_terminal_line()) : std::nullopt,
      .echoes = (modes.c_lflag & ECHO) != 0,
      .edits_line = (modes.c_lflag & (ICANON | ECHO)) == 0 &&
                    ((modes.c_iflag & ICRNL) == 0 || (modes.c_iflag & INLCR) != 0)};
}

bool Pty::has_unread_input() const {
  // Unlike FIONREAD, `poll` waits for bytes that are still on their way from the master.
  pollfd terminal{slave_.fd(), POLLIN, 0};
  return retry([&] { return ::poll(&terminal, 1, 0); }) != 0;
}

bool Pty::has_any_input() const {
  if (has_unread_input()) return true;
  const LinesUngathered bytewise(slave_);
  return has_unread_input();
}

std::string Pty::take_input() const {
  const LinesUngathered bytewise(slave_);
  std::string input;
  std::array<char, 4096> buffer;
  for (ssize_t count = 0; (count = ::read(slave_.fd(), buffer.data(), buffer.size())) > 0;) {
    input.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return input;
}

bool Pty::has_job_control() { return true; }

Pid Pty::foreground_group() const { return std::max(::tcgetpgrp(master_.fd()), 0); }

std::uint64_t Pty::device() const {
  struct stat facts{};
  ::fstat(slave_.fd(), &facts);
  return static_cast<std::uint64_t>(facts.st_rdev);
}

}  // namespace paddock::os
