#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "base/titles.hpp"
#include "foreground/fork_keeper.hpp"
#include "keeper/keeper.hpp"
#include "os/host/title.hpp"
#include "os/process/signal_posix.hpp"
#include "os/system/posix.hpp"

namespace paddock::foreground {
namespace {

/// Leaves the child of a fork as an `exec` would have.
void shed_the_host(const os::Handle& connection) {
  os::set_title(titles::keeper);  // Or `pkill -f` would take it along with its host.
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action{};
    if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN &&
        action.sa_handler != SIG_DFL) {
      std::ignore = std::signal(signal, SIG_DFL);
    }
  }
  // The host has opened only a handful, each on the lowest free number, and this one last. Listing them would
  // cost far more.
  for (int fd = STDERR_FILENO + 1; fd < connection.fd(); ++fd) {
    if (::fcntl(fd, F_GETFD) == FD_CLOEXEC) ::close(fd);
  }
}

[[noreturn]] void become_keeper(const os::Handle& connection, os::Pid host) {
  try {
    shed_the_host(connection);
    keeper::HostLink link(connection.native(), host, true);
    keeper::Keeper(link).run();
  } catch (const std::exception&) {
    std::_Exit(1);  // The host sees the connection end, and clears up.
  }
  std::_Exit(0);
}

}  // namespace

std::unique_ptr<range::NewKeeper> fork_keeper(Containment kind) {
  // A scope takes libsystemd, which a static program cannot load. On macOS, not all is safe after a fork.
  if (kind != Containment::cgroup && kind != Containment::subreaper) return nullptr;
  auto sockets = os::make_socket_pair();
  if (!sockets) return nullptr;
  auto& [ours, theirs] = *sockets;

  const os::Pid host = os::own_pid();
  const os::Pid pid = os::fork_with_signals_blocked();
  if (pid == 0) become_keeper(theirs, host);
  if (pid < 0) return nullptr;

  theirs.close();
  auto keeper = std::make_unique<range::NewKeeper>();
  keeper->id.pid = pid;
  keeper->connection = std::move(ours);
  keeper->identify();
  return keeper;
}

}  // namespace paddock::foreground
