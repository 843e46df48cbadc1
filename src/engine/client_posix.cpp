#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <set>

#include "base/immortal.hpp"
#include "engine/client.hpp"
#include "os/file/file.hpp"
#include "os/system/clock.hpp"
#include "os/system/posix.hpp"

namespace paddock::engine {
namespace {

struct Clients {
  std::mutex mutex;  ///< Held during a spawn, so that no child is seen before it is listed.
  std::set<os::Pid> running;
};

Clients& clients() {
  static auto& all = immortal<Clients>();
  return all;
}

/// 0 if it fails. It has a process group of its own, out of the way of a terminal's keys.
pid_t spawn(const Words& argv, const Words& environment, const os::Handle& output) {
  posix_spawn_file_actions_t streams;
  ::posix_spawn_file_actions_init(&streams);
  ::posix_spawn_file_actions_adddup2(&streams, output.fd(), STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  pid_t pid = 0;
  const std::lock_guard lock(clients().mutex);
  const int failure = ::posix_spawn(&pid, argv.front().c_str(), &streams, &attributes,
                                    os::c_strings(argv).data(), os::c_strings(environment).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&streams);
  if (failure != 0) return 0;
  clients().running.insert(pid);
  return pid;
}

}  // namespace

Answer run_client(const Words& argv, const Words& environment, Duration limit, os::Native called_off) {
  auto pipe = os::make_pipe();
  const pid_t pid = pipe ? spawn(argv, environment, (*pipe)[1]) : 0;
  if (pid == 0) return {};
  (*pipe)[1].close();
  const os::ProcessId child = os::inspect(pid).value_or(os::ProcessEntry()).id;
  const auto give_up_at = os::from_now(limit);
  Answer answer;
  std::array<char, 4096> buffer;
  for (bool is_open = true; is_open;) {
    std::array watched{pollfd{(*pipe)[0].fd(), POLLIN, 0}, pollfd{static_cast<int>(called_off), POLLIN, 0}};
    os::retry([&] {
      return ::poll(watched.data(), watched.size(), static_cast<int>(os::until(give_up_at).count()));
    });
    if (watched[0].revents == 0) {
      os::send(child, {os::Signal::kill});
      break;
    }
    const std::string_view bytes = os::read_some((*pipe)[0].native(), buffer);
    answer.output += bytes;
    is_open = !bytes.empty();
  }
  int status = 0;
  answer.succeeded = os::retry([&] { return ::waitpid(pid, &status, 0); }) == pid && status == 0;
  const std::lock_guard lock(clients().mutex);
  clients().running.erase(pid);
  return answer;
}

bool is_running_client(os::Pid pid) {
  const std::lock_guard lock(clients().mutex);
  return clients().running.contains(pid);
}

}  // namespace paddock::engine
