#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "foreground/job_control.hpp"
#include "os/file/file.hpp"
#include "os/host/host.hpp"
#include "os/process/signal_posix.hpp"
#include "os/system/posix.hpp"

namespace paddock::foreground {

namespace {

/// macOS answers EPERM for a group of zombies, as it does for another user's.
bool has_died_out(pid_t group) {
  if (::killpg(group, 0) == 0) return false;
  if (errno == ESRCH) return true;
  os::ProcessTable members = os::process_table();
  std::erase_if(members, [&](const os::ProcessEntry& entry) { return entry.group != group; });
  return !members.empty() && std::ranges::all_of(members, &os::ProcessEntry::zombie);
}

/// Ignoring a signal discards it.
void discard_pending(int signal) {
  struct sigaction ignore{};
  struct sigaction handler{};
  ignore.sa_handler = SIG_IGN;
  ::sigaction(signal, &ignore, &handler);
  ::sigaction(signal, &handler, nullptr);
}

}  // namespace

struct JobControl::State {
  os::Handle terminal = os::open_file("/dev/tty", O_RDWR | O_NONBLOCK);
  std::optional<termios> modes;
  os::ProcessId command;
  bool own_group = false;
  bool hands_over_terminal = false;
  /// Not in a pipeline, where the modes may come to be those of a pager that is still running.
  bool alone = ::isatty(STDIN_FILENO) == 1 && ::isatty(STDOUT_FILENO) == 1;
  bool suspend_typed = false;

  [[nodiscard]] bool has_foreground(os::Pid group) const {
    return terminal && ::tcgetpgrp(terminal.fd()) == group;
  }

  void give_foreground(os::Pid group) const {
    const os::SignalsBlocked held({SIGTTOU});  // From the background this would otherwise stop us.
    ::tcsetpgrp(terminal.fd(), static_cast<pid_t>(group));
  }

  /// Asked afresh each time, since the shell may have continued it after the news was sent.
  [[nodiscard]] bool command_is_stopped() const {
    const auto entry = os::inspect(command.pid);
    return entry && entry->id == command && entry->stopped;
  }

  /// Returns when we are continued, or at once in an orphaned group, which nobody could continue.
  void stop_ourselves(bool whole_group, int signal = SIGTSTP) {
    suspend_typed = false;
    // The shell shows which signal it was. But nothing ignores STOP, where nobody could continue us.
    if (signal != SIGSTOP || ::getpgrp() == ::getsid(0)) signal = SIGTSTP;
    struct sigaction stop{};
    struct sigaction previous{};
    stop.sa_handler = SIG_DFL;
    ::sigaction(SIGTSTP, &stop, &previous);
    if (whole_group) {
      os::send_to_group(::getpgrp(), {os::Signal{signal}});
    } else {
      std::ignore = std::raise(signal);
    }
    ::sigaction(SIGTSTP, &previous, nullptr);
  }
};

JobControl::JobControl() : state_(std::make_unique<State>()) {
  termios modes{};
  if (state_->has_foreground(::getpgrp()) && ::tcgetattr(state_->terminal.fd(), &modes) == 0)
    state_->modes = modes;
}

JobControl::~JobControl() = default;

wire::Grouping JobControl::modest_grouping() {
  return ::isatty(STDIN_FILENO) == 1 ? wire::Grouping::shared : wire::Grouping::shared_or_background;
}

wire::Grouping JobControl::separate_grouping() const {
  struct stat output{};
  const bool heads_pipeline = ::fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode);
  const bool group_is_ours_alone = ::getpgrp() == ::getpid() && !heads_pipeline;
  return !state_->terminal || group_is_ours_alone ? wire::Grouping::own : modest_grouping();
}

void JobControl::started(std::int64_t pid, wire::Grouping grouping, bool own_group) {
  const auto entry = state_->terminal || own_group ? os::inspect(pid) : std::nullopt;
  state_->command = entry ? entry->id : os::ProcessId{pid, 0};
  state_->own_group = own_group;
  state_->hands_over_terminal =
      own_group && state_->terminal && grouping != wire::Grouping::shared_or_background;
}

void JobControl::share_typed(int signal) {
  if (state_->own_group && os::exists(state_->command))
    os::send_to_group(state_->command.pid, {os::Signal{signal}});
}

void JobControl::on_typed_suspend() {
  state_->suspend_typed = true;
  const bool command_exited = !os::is_alive(state_->command);
  if (command_exited || state_->command_is_stopped()) {
    state_->stop_ourselves(false);
  } else if (state_->own_group) {
    os::send_to_group(state_->command.pid, {os::Signal::suspend});
  }
}

void JobControl::on_command_suspended(int signal) {
  // A plain STOP is a debugger's or a person's, who will continue the command and not us. But some programs
  // answer Ctrl-Z with one.
  const bool by_job_control =
      signal != SIGSTOP || state_->suspend_typed || state_->has_foreground(state_->command.pid);
  if (!by_job_control || !state_->command_is_stopped()) return;
  // `fg` tells a job that is running nothing, so this is how we learn that the terminal is ours to give.
  const bool wants_terminal = signal == SIGTTIN || signal == SIGTTOU;
  if (wants_terminal && state_->hands_over_terminal && state_->has_foreground(::getpgrp()))
    return on_resumed();
  take_back_terminal();
  {
    // The CONT that ends this stop must not come again as a notice. Acted on late, it could undo the next
    // Ctrl-Z.
    const os::SignalsBlocked held({SIGCONT});
    state_->stop_ourselves(state_->hands_over_terminal, signal);
    discard_pending(SIGCONT);
  }
  on_resumed();
}

void JobControl::on_resumed() {
  state_->suspend_typed = false;
  if (!state_->own_group || !os::exists(state_->command)) return;
  if (state_->hands_over_terminal && state_->has_foreground(::getpgrp()))
    state_->give_foreground(state_->command.pid);
  os::send_to_group(state_->command.pid, {os::Signal::resume});
}

bool JobControl::take_back_terminal() {
  if (!state_->terminal) return false;
  const bool command_had_it = state_->has_foreground(state_->command.pid);
  // A shell that was killed in the range leaves the foreground with a group that is no more.
  const pid_t holder = ::tcgetpgrp(state_->terminal.fd());
  const bool abandoned = holder > 1 && has_died_out(holder);
  if (command_had_it || (abandoned && state_->modes)) state_->give_foreground(::getpgrp());
  return command_had_it;
}

void JobControl::restore_modes(bool cut_short) {
  if (state_->modes && (state_->alone || cut_short) && state_->has_foreground(::getpgrp())) {
    ::tcsetattr(state_->terminal.fd(), TCSANOW, &*state_->modes);
  }
}

void JobControl::restore_screen() {
  if (!state_->alone || !state_->has_foreground(::getpgrp()) || os::variable("TERM") == "dumb") return;
  os::write_all(state_->terminal.native(),
                "\x1b"
                "7\x1b[r\x1b"
                "8"            // The whole screen scrolls, and the cursor stays.
                "\x1b[?1049l"  // The main screen. If that shows already, it restores the same cursor.
                "\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l"  // No mouse,
                "\x1b[?1004l\x1b[?2004l"                        // focus or paste is reported.
                "\x1b[?1l\x1b>\x1b[<99u"                        // Plain keys.
                "\x1b[?25h\x1b[m");
}

}  // namespace paddock::foreground
