#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/titles.hpp"
#include "os/loop/process_watch.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "os/thread/thread.hpp"
#include "range/keeper_link.hpp"
#include "wire/wire.hpp"

namespace paddock::range {
namespace {

Result<pid_t> spawn_keeper(os::PinnedProgram& program, const std::vector<std::string>& environment,
                           const os::Handle& socket, bool with_caller) {
  // Among the caller's descriptors, the socket needs a number that is none of theirs.
  const os::Handle spare(with_caller ? ::fcntl(socket.fd(), F_DUPFD_CLOEXEC, 3) : os::no_handle);
  if (with_caller && !spare) return os::cannot("start the keeper");
  const int target = with_caller ? spare.fd() : 3;

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, socket.fd(), target);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  ::posix_spawnattr_setsigmask(&attributes, &all);
  int flags = POSIX_SPAWN_SETSIGMASK;
  if (!with_caller) {
    ::posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDWR, 0);
    ::posix_spawn_file_actions_adddup2(&actions, 0, 1);
    ::posix_spawn_file_actions_adddup2(&actions, 0, 2);
    ::posix_spawnattr_setsigdefault(&attributes, &all);
    flags |= POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID;
  }
  ::posix_spawnattr_setflags(&attributes, static_cast<short>(flags));

  // Not its path, in which a kill by a pattern, such as `node`, could find it.
  const std::vector<std::string> arguments{titles::keeper, std::string(wire::version), std::to_string(target),
                                           std::to_string(os::own_pid()), with_caller ? "caller" : "own"};
  pid_t pid = 0;
  const int error = ::posix_spawn(&pid, program.file().c_str(), &actions, &attributes,
                                  os::c_strings(arguments).data(), os::c_strings(environment).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return pid;
  const bool missing = error == ENOENT || error == EACCES || error == ENOEXEC;
  return os::cannot("start the keeper " + program.name().string(), {error, std::generic_category()},
                    missing ? ErrorCode::keeper_missing : ErrorCode::system);
}

ssize_t send_with_handles(int socket, std::string_view bytes, std::span<const os::Handle> handles) {
  iovec data{const_cast<char*>(bytes.data()), bytes.size()};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  alignas(cmsghdr) std::array<char, 128> control{};
  if (!handles.empty()) {
    message.msg_control = control.data();
    message.msg_controllen = CMSG_SPACE(handles.size() * sizeof(int));
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(handles.size() * sizeof(int));
    for (std::size_t index = 0; index < handles.size(); ++index) {
      const int fd = handles[index].fd();
      std::memcpy(CMSG_DATA(header) + index * sizeof fd, &fd, sizeof fd);
    }
  }
  return os::retry([&] { return ::sendmsg(socket, &message, MSG_NOSIGNAL); });
}

/// The host may reap children that are not its own, and the pid could then be anyone's.
bool is_unreaped_child(const os::ProcessId& id) {
  siginfo_t unused{};
  if (id.pid <= 0 || ::waitid(P_PID, static_cast<id_t>(id.pid), &unused, WEXITED | WNOHANG | WNOWAIT) != 0)
    return false;
  const auto entry = os::inspect(id.pid);
  return !entry || id.start == 0 || entry->id == id;
}

class PosixKeeperLink final : public KeeperLink {
 public:
  PosixKeeperLink(os::Loop& loop, NewKeeper& keeper, Handlers handlers)
      : socket_(loop, std::move(keeper.connection)),
        process_(os::try_to_watch(loop, std::move(keeper.process))),
        handlers_(std::move(handlers)),
        id_(std::exchange(keeper.id, {})),
        retry_(loop) {
    await();
    // A child that the host forked at the wrong moment holds the keeper's end too, and hides its closing.
    if (process_) {
      process_->when_exited([this] {
        exited_ = true;
        receive();  // macOS discards what is unread at a shutdown.
        // A child of the keeper's may be about to announce itself. After this it has, or it never can. Where
        // a sandbox refuses the call, `await` goes on to the real end of the stream.
        if (::shutdown(socket_.fd(), SHUT_RD) != 0) return;
        while (receive()) {
        }
        reap();
      });
    }
  }

  [[nodiscard]] os::ProcessId id() const override { return id_; }

  Result<void> send(std::string_view frame, std::span<const os::Handle> handles) override {
    if (!handles.empty()) {
      if (!unsent_.empty()) return fail(ErrorCode::system, "the keeper does not read its orders");
      const auto count = send_with_handles(socket_.fd(), frame, handles);
      if (count < 0 && errno != EPIPE && errno != ECONNRESET) return os::cannot("reach the keeper");
      frame.remove_prefix(count < 0 ? frame.size() : static_cast<std::size_t>(count));
    }
    unsent_ += frame;
    flush();
    return {};
  }

  void hang_up() override {
    // Sandboxes that refuse the network refuse this call too. The keeper also leaves at a frame of no size.
    constexpr std::string_view empty_frame("\0\0\0\0", 4);
    if (::shutdown(socket_.fd(), SHUT_WR) != 0) send_with_handles(socket_.fd(), empty_frame, {});
  }
  void resume() override { signal(SIGCONT); }
  void kill() override { signal(SIGKILL); }

 private:
  void signal(int number) const {
    if (handlers_.on_gone && is_unreaped_child(id_)) ::kill(static_cast<pid_t>(id_.pid), number);
  }

  void flush() {
    while (!unsent_.empty()) {
      const auto count = send_with_handles(socket_.fd(), unsent_, {});
      if (count < 0 && errno == EAGAIN) return socket_.when_writable([this] { flush(); });
      if (count < 0) hang_up();  // A keeper that cannot get its orders must not wait for them.
      unsent_.erase(0, count < 0 ? unsent_.size() : static_cast<std::size_t>(count));
    }
    unsent_.shrink_to_fit();
  }

  void await() {
    socket_.when_readable([this] {
      if (receive()) return await();
      reap();
    });
  }

  /// False at the end of the stream.
  bool receive() {
    std::array<char, 4096> buffer;
    while (true) {
      const auto count = os::retry([&] { return ::read(socket_.fd(), buffer.data(), buffer.size()); });
      if (count <= 0) return count < 0 && errno == EAGAIN;
      handlers_.on_data({buffer.data(), static_cast<std::size_t>(count)});
      if (static_cast<std::size_t>(count) < buffer.size()) return true;
    }
  }

  /// The keeper's end closes only as it dies, but a debugger can put off its reaping for ever.
  void reap(Duration delay = Duration(1)) {
    constexpr Duration longest_delay{128};
    if (!handlers_.on_gone) return;
    const auto pid = static_cast<pid_t>(id_.pid);
    if (is_unreaped_child(id_) && ::waitpid(pid, nullptr, WNOHANG) == 0 &&
        !(exited_ && delay == longest_delay)) {
      ::kill(pid, SIGKILL);  // In case it was only a read that failed.
      return retry_.start(delay, [=, this] { reap(std::min(2 * delay, longest_delay)); });
    }
    retry_.cancel();
    std::exchange(handlers_.on_gone, nullptr)();
  }

  os::Watch socket_;
  std::unique_ptr<os::Watch> process_;
  Handlers handlers_;
  os::ProcessId id_;
  os::Timer retry_;
  std::string unsent_;
  bool exited_ = false;
};

}  // namespace

Result<std::unique_ptr<NewKeeper>> NewKeeper::spawn(os::PinnedProgram& program,
                                                    const std::vector<std::string>& environment,
                                                    bool with_caller) {
  auto sockets = os::make_socket_pair();
  if (!sockets) return fail(sockets.error());
  const auto pid = spawn_keeper(program, environment, (*sockets)[1], with_caller);
  if (!pid) return fail(pid.error());
  (*sockets)[1].close();
  auto keeper = std::make_unique<NewKeeper>();
  keeper->id.pid = *pid;
  keeper->connection = std::move((*sockets)[0]);
  keeper->identify();
  return keeper;
}

NewKeeper::~NewKeeper() {
  if (!is_unreaped_child(id)) return;
  connection.close();
  ::kill(static_cast<pid_t>(id.pid), SIGKILL);
  os::retry([&] { return ::waitpid(static_cast<pid_t>(id.pid), nullptr, 0); });
}

Result<std::unique_ptr<KeeperLink>> KeeperLink::attach(os::Loop& loop, NewKeeper& keeper,
                                                       Handlers handlers) try {
  return std::make_unique<PosixKeeperLink>(loop, keeper, std::move(handlers));
} catch (const std::system_error& error) {
  return os::cannot("watch the keeper", error.code());
}

void reap_later(const std::vector<os::ProcessId>& keepers) try {
  if (keepers.empty()) return;
  os::start_thread([keepers] {
    for (const os::ProcessId& keeper : keepers) {
      const auto pid = static_cast<pid_t>(keeper.pid);
      siginfo_t change{};
      while (is_unreaped_child(keeper) && ::waitpid(pid, nullptr, WNOHANG) == 0) {
        ::kill(pid, SIGCONT);  // Its range may have stopped it.
        ::waitid(P_PID, static_cast<id_t>(pid), &change, WEXITED | WSTOPPED | WNOWAIT);
      }
    }
  }).detach();
} catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the machine is out of threads.
}

}  // namespace paddock::range
