#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "containment/evidence.hpp"
#include "keeper/posix.hpp"
#include "keeper/spawn.hpp"
#include "os/process/signal_posix.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::keeper {
namespace {

using wire::Attachment;

enum class Step { placement, session, folder, streams, announcement, program };

struct Failure {
  Step step = Step::program;
  int cause = 0;
};

/// The files that the program's name may mean, by the command's own `PATH`.
std::vector<std::string> candidates(const wire::Launch& order) {
  const std::string& program = order.argv.front();
  if (program.empty() || text::contains(program, "/")) return {program};
  std::string_view path = os::default_path;
  for (const std::string_view entry : order.environment) {
    if (entry.starts_with("PATH=")) path = entry.substr(5);
  }
  std::vector<std::string> files;
  for (std::size_t at = 0; at <= path.size();) {
    const auto folder = path.substr(at, path.find(':', at) - at);
    files.push_back(std::string(folder.empty() ? "." : folder) + "/" + program);
    at += folder.size() + 1;
  }
  return files;
}

bool leads_group(const wire::Launch& order) {
  return order.attachment != Attachment::caller || order.grouping == wire::Grouping::own ||
         order.plan.kind == Containment::process_group;
}

/// A pipe at which the child waits until the keeper has closed it. Mostly there is none.
using Gate = std::array<os::Handle, 2>;

/// What happens between fork and exec. The child may share the keeper's memory, so all is allocated first.
class ChildSetup {
 public:
  ChildSetup(const wire::Launch& order, const std::vector<os::Handle>& handles, os::Native cgroup,
             const HostLink::Platform& link, pid_t callers_group, const Gate& gate)
      : order_(order),
        handles_(handles),
        cgroup_(cgroup),
        link_(link),
        callers_group_(callers_group),
        gate_ends_{gate[0].fd(), gate[1].fd()} {
    script_argv_.insert(script_argv_.begin(), const_cast<char*>("sh"));
  }

  /// Returns only if the program was not started.
  Failure run(bool placed) {
    if (!placed && !enter_cgroup()) return {Step::placement, errno};
    if (!take_session()) return {Step::session, errno};
    if (!order_.folder.empty() && ::chdir(order_.folder.c_str()) != 0) return {Step::folder, errno};
    if (!announce()) return {Step::announcement, errno};
    if (!take_streams()) return {Step::streams, errno};
    if (mark_.token != 0) os::wear(mark_);
    pass_gate();
    restore_limit_and_signals();
    return {Step::program, execute()};
  }

 private:
  [[nodiscard]] bool enter_cgroup() const {
    const int procs = ::openat(static_cast<int>(cgroup_), "cgroup.procs", O_WRONLY | O_CLOEXEC);
    return procs >= 0 && ::write(procs, "0", 1) == 1;
  }

  [[nodiscard]] bool take_session() const {
    switch (order_.attachment) {
      case Attachment::pipes: return ::setsid() >= 0;
      case Attachment::terminal: return ::setsid() >= 0 && ::ioctl(handles_[0].fd(), TIOCSCTTY, 0) == 0;
      case Attachment::caller:
      case Attachment::app: break;
    }
    if (!leads_group(order_)) return true;
    if (::setpgid(0, 0) != 0) return false;
    if (order_.grouping == wire::Grouping::shared_or_background) return true;
    // A pager further down the pipeline needs the terminal. The host hands it over if the command stops for
    // it.
    if (struct stat output{}; order_.grouping == wire::Grouping::shared &&
                              ::fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode)) {
      return true;
    }
    const int terminal = ::open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (terminal >= 0 && ::tcgetpgrp(terminal) == callers_group_) ::tcsetpgrp(terminal, ::getpid());
    return true;
  }

  bool announce() {
    const os::Pid pid = ::getpid();
    std::memcpy(&announcement_[announcement_.size() - sizeof pid], &pid, sizeof pid);
    return ::write(link_.socket.fd(), announcement_.data(), announcement_.size()) ==
           static_cast<ssize_t>(announcement_.size());
  }

  /// The keeper's own descriptors lie below the handles, so none is overwritten before it is used.
  [[nodiscard]] bool take_streams() const {
    for (std::size_t target = 0; target < handles_.size(); ++target) {
      if (::dup2(handles_[target].fd(), static_cast<int>(target)) < 0) return false;
    }
    return true;
  }

  void pass_gate() const {
    if (gate_ends_[0] < 0) return;
    ::close(gate_ends_[1]);
    char none = 0;
    [[maybe_unused]] const auto opened = ::read(gate_ends_[0], &none, 1);
  }

  void restore_limit_and_signals() const {
    rlimit limit{};
    if (order_.descriptor_limit != 0 && ::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
      limit.rlim_cur = std::min<rlim_t>(order_.descriptor_limit, limit.rlim_max);
      ::setrlimit(RLIMIT_NOFILE, &limit);
    }
    struct sigaction ignore{};
    ignore.sa_handler = SIG_IGN;
    if (link_.children_were_ignored) ::sigaction(SIGCHLD, &ignore, nullptr);
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
  }

  /// As `execvp` does it.
  int execute() {
    int cause = ENOENT;
    for (std::string& file : files_) {
      ::execve(file.c_str(), argv_.data(), environment_.data());
      if (errno == ENOEXEC) {
        script_argv_[1] = file.data();
        ::execve("/bin/sh", script_argv_.data(), environment_.data());
        return ENOEXEC;
      }
      if (errno == ENOENT || (errno == ENOTDIR && file != order_.argv.front())) continue;
      if (errno != EACCES) return errno;
      // A folder in PATH that we may not search is no sign that the program exists.
      if (files_.size() == 1 || ::access(file.c_str(), F_OK) == 0) cause = EACCES;
    }
    return cause;
  }

  const wire::Launch& order_;
  const std::vector<os::Handle>& handles_;
  os::Native cgroup_;
  const HostLink::Platform& link_;
  pid_t callers_group_;
  std::array<int, 2> gate_ends_;
  std::vector<std::string> files_ = candidates(order_);
  std::vector<char*> argv_ = os::c_strings(order_.argv);
  std::vector<char*> script_argv_ = argv_;
  os::Mark mark_{os::own_pid(), order_.plan.token};
  std::vector<std::string> variables_ = order_.plan.kind == Containment::process_group
                                            ? containment::with_token(order_.environment, mark_.token)
                                            : order_.environment;
  std::vector<char*> environment_ = os::c_strings(variables_);
  std::string announcement_ = wire::encode(wire::Report(wire::Spawned{}));
};

tl::unexpected<Error> explain(Failure failure, const wire::Launch& order) {
  const std::error_code cause(failure.cause, std::generic_category());
  switch (failure.step) {
    case Step::placement:
      return os::cannot("enter the cgroup " + order.plan.path, cause, ErrorCode::containment_unavailable);
    case Step::session: return os::cannot("give the command its session", cause);
    case Step::folder:
      return os::cannot("enter the folder '" + text::one_line(order.folder) + "'", cause,
                        ErrorCode::bad_folder);
    case Step::streams: return os::cannot("give the command its streams", cause);
    case Step::announcement: return os::cannot("reach the host", cause);
    case Step::program: break;
  }
  ErrorCode code = ErrorCode::program_not_executable;
  if (failure.cause == ENOENT || failure.cause == ENOTDIR) code = ErrorCode::program_not_found;
  if (failure.cause == ENOMEM || failure.cause == EAGAIN) code = ErrorCode::system;
  return os::cannot("run '" + text::one_line(order.argv.front()) + "'", cause, code);
}

/// While this lives no handler runs, and so no call of ours fails with EINTR and sets a child's `errno`.
/// `os::SignalsBlocked` would not do: as it restores the mask, the C library unblocks its own two signals.
class HandlersHeld {
 public:
  HandlersHeld() { os::block_signals(heard_signals); }
  HandlersHeld(const HandlersHeld&) = delete;
  HandlersHeld& operator=(const HandlersHeld&) = delete;
  ~HandlersHeld() { os::unblock_signals(heard_signals); }
};

/// Waits until the child has become the program or failed to, which both show on `verdict`. Its `chdir` or
/// `exec` can stall for ever on a hung mount, so an order, the host's death or the deadline kills it. False
/// then.
bool await_exec(pid_t child, const os::Handle& verdict, const HostLink::Platform& link,
                os::Clock::time_point deadline) {
  std::array watched{pollfd{verdict.fd(), POLLIN, 0}, pollfd{link.socket.fd(), POLLIN, 0},
                     pollfd{link.host_process.fd(), POLLIN, 0}};
  while (true) {
    const Duration left = std::min<Duration>(os::until(deadline), std::chrono::hours(1));
    const int ready = ::poll(watched.data(), watched.size(), static_cast<int>(left.count()));
    if (ready > 0 && watched[0].revents != 0) return true;
    if (ready > 0 || left == Duration(0)) break;
  }
  ::kill(child, SIGKILL);
  // One that outlasts this is asleep in the kernel, and will never touch our memory again.
  constexpr int time_to_die_ms = 100;
  ::poll(watched.data(), 1, time_to_die_ms);
  return false;
}

}  // namespace

Result<containment::Leader> Spawner::spawn(const wire::Launch& order, std::vector<os::Handle> handles,
                                           os::Native boundary, HostLink& host) {
  const bool with_caller = order.attachment == Attachment::caller;
  if (order.argv.empty() || (!with_caller && handles.size() < 3)) {
    return fail(ErrorCode::system, "cannot pass the command its streams: too many open files");
  }
  auto failures = os::make_pipe();
  if (!failures) return fail(failures.error());
  auto& [failure_in, failure_out] = *failures;

  // The keeper leaves the caller's group before the program can signal it. If the program stays in that
  // group, the keeper leaves the session too. As a parent in another group it would look like a shell with
  // job control, and at the program's exit the kernel could hang the whole group up.
  const pid_t callers_group = ::getpgrp();
  auto gate = leads_group(order) ? Gate() : os::make_pipe();
  if (!gate) return fail(gate.error());
  if (with_caller && leads_group(order)) ::setpgid(0, 0);

  host.flush();  // The child writes to the same socket.
  ChildSetup setup(order, handles, boundary, host.platform(), callers_group, *gate);
  ChildTask task{[&setup, out = failure_out.fd()](bool placed) {
    const Failure failure = setup.run(placed);
    [[maybe_unused]] const auto told = ::write(out, &failure, sizeof failure);
    ::_exit(127);
  }};
  const HandlersHeld held;
  const pid_t pid = start_child(boundary, task);
  if (pid < 0) return os::cannot("start a process");
  ::close(static_cast<int>(failure_out.release()));  // `Handle::close` would write to `errno`.
  if (os::Handle& latch = (*gate)[1]) {
    ::setsid();
    ::close(static_cast<int>(latch.release()));
  }

  const bool aborted = !await_exec(pid, failure_in, host.platform(), order.deadline);
  if (Failure failure; !aborted && ::read(failure_in.fd(), &failure, sizeof failure) == sizeof failure) {
    ::waitpid(pid, nullptr, 0);
    return explain(failure, order);
  }
  if (with_caller) os::close_inheritable(0);
  containment::Leader leader{.pid = pid, .leads_group = leads_group(order), .aborted = aborted};
  if (order.attachment == Attachment::terminal && order.plan.kind == Containment::process_group)
    leader.terminal = std::move(handles[1]);
  return leader;
}

// On POSIX the host holds the terminal.
void Spawner::resize(wire::TerminalSize /*size*/) {}
void Spawner::hang_up() {}
void Spawner::release() {}

}  // namespace paddock::keeper
