#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <utility>

#include "containment/orphans.hpp"
#include "foreground/head_start.hpp"
#include "foreground/main_loop.hpp"
#include "keeper/keeper.hpp"
#include "ledger/record.hpp"
#include "os/file/file.hpp"
#include "os/host/host.hpp"
#include "os/host/title.hpp"
#include "os/system/posix.hpp"

namespace paddock::foreground {
namespace {

/// Signals wait for this long, and so does the closing of our copies of the command's streams.
constexpr Duration time_to_end{5};
/// More than the host will have opened, once it has its runtime.
constexpr int few_descriptors = 16;

/// Leaves the child of a fork as an `exec` would have.
void shed_the_host(const os::Handle& connection) {
  os::set_title("paddock-keeper");  // Or `pkill -f` would take it along with its host.
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action{};
    if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN &&
        action.sa_handler != SIG_DFL) {
      std::ignore = std::signal(signal, SIG_DFL);
    }
  }
  // The host has opened only a handful, each on the lowest free number. Listing them would cost far more.
  for (int fd = STDERR_FILENO + 1; fd < connection.fd() + few_descriptors; ++fd) {
    if (fd != connection.fd() && ::fcntl(fd, F_GETFD) == FD_CLOEXEC) ::close(fd);
  }
}

[[noreturn]] void become_keeper(const os::Handle& connection, os::Pid host, const wire::Launch& order) {
  try {
    shed_the_host(connection);
    keeper::HostLink link(connection.native(), host, true);
    keeper::Keeper keeper(link);
    if (keeper.launch(order)) keeper.run();
    link.flush();
  } catch (const std::exception&) {
    std::_Exit(1);  // The host sees the connection end, and clears up.
  }
  std::_Exit(0);
}

template <class Report>
std::optional<Report> next_if(wire::Decoder<wire::Report>& reports) {
  const auto report = reports.next();
  return report && std::holds_alternative<Report>(*report) ? std::optional(std::get<Report>(*report))
                                                           : std::nullopt;
}

bool hangs_up_soon(const os::Handle& connection) {
  const auto give_up_at = os::from_now(time_to_end);
  pollfd hang_up{connection.fd(), 0, 0};
  return os::retry([&] { return ::poll(&hang_up, 1, static_cast<int>(os::until(give_up_at).count())); }) == 1;
}

/// From the reports that follow `Spawned`.
std::optional<Status> plain_end(wire::Decoder<wire::Report>& reports, const range::Request& request) {
  if (!next_if<wire::Started>(reports)) return std::nullopt;
  const auto exit = next_if<wire::Exited>(reports);
  const auto empty = next_if<wire::Empty>(reports);
  if (!exit || exit->signal != 0 || !empty || empty->stopped || !empty->confirmed) return std::nullopt;

  Status status;
  status.state = State::completed;
  status.phase = Phase::settled;
  status.exit_code = exit->code;
  status.containment = request.order.plan.kind;
  status.proof = containment::proof_of(request.order.plan.kind);
  status.confirmed_empty = status.output_ended = true;
  status.wall = std::chrono::duration_cast<Duration>(empty->at - request.made_at);
  status.cpu = empty->usage.cpu;
  if (empty->usage.peak_memory_bytes != 0) status.peak_memory_bytes = empty->usage.peak_memory_bytes;
  return status;
}

}  // namespace

void give_head_start(range::Request& request) {
  const auto& candidate = request.selection.candidate();
  if (!candidate) return;
  // A scope takes a talk with systemd, and only its removal by the runtime is tidy.
  const Containment kind = candidate->plan.kind;
  if (kind != Containment::cgroup && kind != Containment::subreaper) return;
  auto view = containment::RangeView::make(*candidate, os::random_token(), {});
  auto sockets = os::make_socket_pair();
  if (!view || !sockets || std::cmp_less(os::descriptor_limit(), (*sockets)[1].fd() + few_descriptors) ||
      MainLoop::was_asked_to_leave() || !containment::orphans::adopt()) {
    return;
  }
  ledger::sweep();  // First, since what it kills may hold the command's port or lock.
  request.order.plan = view->plan();
  request.order.last = true;

  const os::Pid host = os::own_pid();
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = ::fork();
  if (pid == 0) become_keeper((*sockets)[1], host, request.order);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (pid < 0) return;

  (*sockets)[1].close();
  request.ordered = {std::make_unique<range::NewKeeper>(), std::move(*view)};
  range::NewKeeper& keeper = *request.ordered->keeper;
  keeper.id.pid = pid;
  keeper.connection = std::move((*sockets)[0]);
  keeper.may_hold_range = true;
}

std::optional<Status> await_plain_end(range::Request& request, const std::function<bool()>& is_followed) {
  if (!request.ordered) return std::nullopt;
  range::NewKeeper& keeper = *request.ordered->keeper;
  const auto pid = static_cast<pid_t>(keeper.id.pid);
  for (bool stopping = false; !hangs_up_soon(keeper.connection);) {
    if (is_followed()) return std::nullopt;
    // The machine is out of threads. The keeper can do without us, but for these two things.
    if (MainLoop::was_asked_to_leave() && !std::exchange(stopping, true))
      os::write_all(keeper.connection.native(), wire::encode(wire::Order(wire::Stop{request.order.grace})));
    siginfo_t stop{};
    if (::waitid(P_PID, static_cast<id_t>(pid), &stop, WSTOPPED | WNOHANG) == 0 && stop.si_pid == pid)
      ::kill(pid, SIGCONT);
  }
  std::array<char, 256> bytes{};
  const auto count = ::recv(keeper.connection.fd(), bytes.data(), bytes.size(), MSG_PEEK | MSG_DONTWAIT);
  wire::Decoder<wire::Report> reports;
  reports.feed({bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))});
  const bool may_have_run = count < 0 || next_if<wire::Spawned>(reports);
  auto status = may_have_run && !MainLoop::was_asked_to_leave() ? plain_end(reports, request) : std::nullopt;
  if (!status) keeper.identify();
  // In any case, since the runtime's thread may need its place.
  os::retry([&] { return ::waitpid(pid, nullptr, 0); });
  if (!may_have_run) {
    containment::remove_boundary(request.order.plan);
    request.ordered.reset();
  }
  return status;
}

}  // namespace paddock::foreground
