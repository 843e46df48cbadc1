#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "foreground/group_witness.hpp"
#include "keeper/posix.hpp"
#include "os/process/signal_posix.hpp"
#include "os/system/posix.hpp"

namespace paddock::foreground {
namespace {

/// With all signals blocked. Each question is a signal's number, and each answer is 1 or 0.
[[noreturn]] void testify(int channel, const std::vector<int>& kept) {
  os::close_descriptors(0, kept);
  keeper::take_name("group-witness");  // A signal for all that are called Paddock is none for the group.
  for (unsigned char signal = 0; ::read(channel, &signal, 1) == 1;) {
    sigset_t pending;
    ::sigpending(&pending);
    const auto has_come = static_cast<char>(sigismember(&pending, signal) == 1);
    // Ignoring a signal discards it.
    std::ignore = std::signal(signal, SIG_IGN);
    std::ignore = std::signal(signal, SIG_DFL);
    if (::write(channel, &has_come, 1) != 1) break;
  }
  ::_exit(0);
}

}  // namespace

GroupWitness::GroupWitness() {
  auto sockets = os::make_socket_pair();
  if (!sockets) return;
  auto& [ours, theirs] = *sockets;
  const std::vector kept{theirs.fd()};
  const os::Pid pid = os::fork_with_signals_blocked();
  if (pid == 0) testify(theirs.fd(), kept);
  if (pid < 0) return;
  process_ = os::inspect(pid).value_or(os::ProcessEntry()).id;
  channel_ = std::move(ours);
}

GroupWitness::~GroupWitness() {
  if (!os::exists(process_)) return;
  os::send(process_, {os::Signal::kill});
  os::retry([&] { return ::waitpid(static_cast<pid_t>(process_.pid), nullptr, 0); });
}

// Linux signals a group's newest member first, so the witness has it before we do.
bool GroupWitness::has_seen(int signal) {
  constexpr int patience_ms = 1000;
  auto word = static_cast<unsigned char>(signal);
  pollfd answer{channel_.fd(), POLLIN, 0};
  os::send(process_, {os::Signal::resume});
  if (channel_ && ::write(channel_.fd(), &word, 1) == 1 &&
      os::retry([&] { return ::poll(&answer, 1, patience_ms); }) == 1 && ::read(channel_.fd(), &word, 1) == 1)
    return word == 1;
  channel_.close();
  return false;
}

}  // namespace paddock::foreground
