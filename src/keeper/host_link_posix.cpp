#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/titles.hpp"
#include "keeper/posix.hpp"
#include "os/process/signal_posix.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"

namespace paddock::keeper {
namespace {

volatile std::sig_atomic_t bell = -1;

constexpr std::sig_atomic_t nobody = -1;
volatile std::sig_atomic_t dismissed_by = nobody;

void on_signal(int signal, siginfo_t* origin, void* /*context*/) {
  if (signal == SIGURG) dismissed_by = origin->si_pid;
  os::ring(bell, signal);
}

}  // namespace

HostLink::HostLink(os::Native connection, os::Pid host, bool shares_callers_streams)
    : platform_(std::make_unique<Platform>()) {
  shield();
  Platform& own = *platform_;
  own.socket = os::Handle(connection);
  ::fcntl(own.socket.fd(), F_SETFD, FD_CLOEXEC);
  os::set_nonblocking(own.socket);
  if (!shares_callers_streams) {
    os::close_descriptors(3, {own.socket.fd()});
    [[maybe_unused]] const int left = ::chdir("/");  // So as not to keep a file system busy.
  }

  own.host_pid = host;
  own.host_process = os::open_pid(host);
  // Checked last: if it is still our parent, the handle is to the right process.
  gone_ = ::getppid() != host;

  auto pipe = os::make_pipe();
  if (!pipe) throw std::runtime_error(pipe.error().message);
  own.alarm = std::move((*pipe)[0]);
  own.alarm_bell = std::move((*pipe)[1]);
  os::set_nonblocking(own.alarm);
  os::set_nonblocking(own.alarm_bell);
  bell = own.alarm_bell.fd();
  own.children_were_ignored = os::is_ignored(SIGCHLD);
  // CONT also comes unasked, as when the host's thread that started us ends.
  for (const int signal : heard_signals) os::set_handler(signal, on_signal);
}

HostLink::~HostLink() {
  bell = -1;
  // The host takes the end of the connection for our death, so leave its closing to the kernel.
  platform_->socket.release();
}

void HostLink::wait(const containment::Wakeup& wakeup) {
  const Platform& own = *platform_;
  const auto watch = [](os::Native handle, int events) {
    return pollfd{static_cast<int>(handle), static_cast<short>(events), 0};
  };
  std::array watched{
      watch(gone() ? os::no_handle : own.socket.native(), POLLIN | (unsent_.empty() ? 0 : POLLOUT)),
      watch(gone() ? os::no_handle : own.host_process.native(), POLLIN),
      watch(own.alarm.native(), POLLIN),
      watch(wakeup.handle, wakeup.urgent_only ? POLLPRI : POLLIN),
      watch(wakeup.record_alarm, POLLIN),
  };
  const auto& [socket, host, alarm, tracked, record] = watched;
  const auto timeout = wakeup.after ? std::min<Duration>(*wakeup.after, std::chrono::hours(1)).count() : -1;
  const bool terminable = wakeup.may_be_terminated && unsent_.empty();
  if (terminable) os::unblock_signals({SIGTERM});
  const bool interrupted = ::poll(watched.data(), watched.size(), static_cast<int>(timeout)) < 0;
  if (terminable) os::block_signals({SIGTERM});

  std::array<char, 16384> buffer;
  if (interrupted || alarm.revents != 0) {
    [[maybe_unused]] const auto rung = ::read(own.alarm.fd(), buffer.data(), buffer.size());
  }
  if (socket.revents != 0) {
    std::optional<std::vector<os::Handle>> passed;
    const auto count = os::receive(own.socket.fd(), buffer, passed);
    if (passed) handles_ = std::move(*passed);  // If some were lost, the launch will say so.
    if (count > 0) orders_.feed({buffer.data(), static_cast<std::size_t>(count)});
    if (count == 0 || (count < 0 && errno != EAGAIN)) gone_ = true;
  }
  if (host.revents != 0 || ::getppid() != own.host_pid) gone_ = true;
}

// A command must not end its range by signalling its parent. A sender outside our pid namespace has no pid.
bool HostLink::take_dismissal() {
  const os::Pid sender = dismissed_by;
  if (sender == nobody) return false;
  dismissed_by = nobody;
  const std::string name = os::inspect(sender).value_or(os::ProcessEntry()).name;
  return sender == 0 || name == titles::keeper || name == "paddock" || name == titles::shell;
}

bool HostLink::was_tree_terminated() {
  const os::Pid sender = take_pending_termination();
  const auto is_sender = [&](const os::ProcessEntry& ancestor, int distance) {
    return distance > 1 && ancestor.id.pid == sender;
  };
  return sender != 0 && os::find_ancestor(is_sender);
}

std::optional<wire::Order> HostLink::next_order() { return orders_.next(); }

void HostLink::flush() {
  if (unsent_.empty()) return;
  // Not `send`, which sandboxes such as Codex's refuse along with the network.
  const auto count =
      os::retry([&] { return ::write(platform_->socket.fd(), unsent_.data(), unsent_.size()); });
  if (count >= 0) {
    unsent_.erase(0, static_cast<std::size_t>(count));
  } else if (errno != EAGAIN) {
    unsent_.clear();
    gone_ = true;
  }
}

}  // namespace paddock::keeper
