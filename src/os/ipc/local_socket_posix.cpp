#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <mutex>

#include "os/file/removal_watch.hpp"
#include "os/file/scratch.hpp"
#include "os/host/host.hpp"
#include "os/ipc/local_socket.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"

namespace paddock::os {
namespace {

constexpr std::string_view socket_suffix = ".sock";
constexpr std::string_view draft_suffix = ".sock~";

/// Calls `bind` or `connect` on a new socket that does not block.
Handle socket_at(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  errno = ENAMETOOLONG;
  if (path.size() >= sizeof address.sun_path) return {};
  path.copy(address.sun_path, path.size());
  Handle socket = make_local_socket();
  if (!socket) return {};
  set_nonblocking(socket);
  if (attach(socket.fd(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
  return socket;
}

class SocketStream final : public LocalStream {
 public:
  explicit SocketStream(Handle socket) : socket_(std::move(socket)) { set_nonblocking(socket_); }

  std::string_view read(std::span<char> buffer, std::optional<Duration> patience) override {
    if (!await(POLLIN, patience)) return {};
    const auto count = ::read(socket_.fd(), buffer.data(), buffer.size());
    return {buffer.data(), count > 0 ? static_cast<std::size_t>(count) : 0};
  }

  bool write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const auto count = ::send(socket_.fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (count < 0 && (errno != EAGAIN || !await(POLLOUT, std::nullopt))) return false;
      if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    }
    return true;
  }

  void shut() override { ::shutdown(socket_.fd(), SHUT_RDWR); }
  [[nodiscard]] std::int64_t peer() const override { return peer_pid(socket_); }

 private:
  [[nodiscard]] bool await(short readiness, std::optional<Duration> patience) const {
    pollfd socket{socket_.fd(), readiness, 0};
    return retry([&] { return ::poll(&socket, 1, patience ? static_cast<int>(patience->count()) : -1); }) > 0;
  }

  Handle socket_;
};

/// A listening socket, and its name in the runtime folder.
struct Address {
  static Result<Address> make(int tries = 8) {
    const auto folder = runtime_folder();
    if (!folder) return fail(folder.error());
    // It gets its name once it listens, since until then it would be taken for a dead server's.
    const std::string path = *folder / (random_token() += socket_suffix);
    const std::string draft = path + "~";
    Handle socket = socket_at(draft, ::bind);
    if (!socket || ::chmod(draft.c_str(), 0600) != 0 || ::listen(socket.fd(), SOMAXCONN) != 0 ||
        ::rename(draft.c_str(), path.c_str()) != 0) {
      // Another server has taken the draft for one whose maker was killed.
      if (socket && errno == ENOENT && tries > 1) return make(tries - 1);
      auto failure = cannot("make a socket in " + folder->string());
      ::unlink(draft.c_str());
      return failure;
    }
    return Address{std::move(socket), path, RemovalWatch(path)};
  }

  [[nodiscard]] bool is_lost() const { return ::access(path.c_str(), F_OK) != 0; }

  Handle socket;
  std::string path;
  RemovalWatch watch;
};

/// Takes a new address when its own has been removed, as by a cleaner of temporary files.
class SocketListener final : public LocalListener {
 public:
  SocketListener(Address address, std::array<Handle, 2> alarm)
      : address_(std::move(address)), alarm_(std::move(alarm)) {}
  ~SocketListener() override { ::unlink(address_.path.c_str()); }

  std::unique_ptr<LocalStream> accept() override {
    while (restore_address()) {
      std::array watched{pollfd{alarm_[0].fd(), POLLIN, 0}, pollfd{address_.socket.fd(), POLLIN, 0},
                         pollfd{address_.watch.news().fd(), POLLIN, 0}};
      if (retry([&] { return ::poll(watched.data(), watched.size(), -1); }) <= 0 || watched[0].revents != 0)
        break;
      if (watched[2].revents != 0) address_.watch.clear();
      if (watched[1].revents == 0) continue;
      Handle caller(::accept(address_.socket.fd(), nullptr, nullptr));
      if (caller && peer_is_this_user(caller)) {
        ::fcntl(caller.fd(), F_SETFD, FD_CLOEXEC);
        return std::make_unique<SocketStream>(std::move(caller));
      }
      // Out of descriptors, say. The caller is still waiting, so asking again at once would spin.
      if (!caller) rest(Duration(100));
    }
    return nullptr;
  }

  void shut() override {
    [[maybe_unused]] const auto full = ::write(alarm_[1].fd(), "", 1);
    const std::lock_guard lock(mutex_);
    ::unlink(address_.path.c_str());
  }

 private:
  /// False after `shut`.
  bool rest(Duration time) {
    pollfd alarm{alarm_[0].fd(), POLLIN, 0};
    return ::poll(&alarm, 1, static_cast<int>(time.count())) <= 0;
  }

  /// False after `shut`.
  bool restore_address() {
    constexpr Duration longest_pause = std::chrono::seconds(10);
    // The first pause lets whoever is emptying the folder finish, and remove it.
    for (Duration pause{100}; address_.is_lost(); pause = std::min(2 * pause, longest_pause)) {
      if (!rest(pause)) return false;
      auto address = Address::make();
      const std::lock_guard lock(mutex_);
      if (address) address_ = std::move(*address);
    }
    return true;
  }

  std::mutex mutex_;  ///< For `shut`, against a change of address.
  Address address_;
  std::array<Handle, 2> alarm_;
};

using Visit = std::function<void(std::unique_ptr<LocalStream>)>;

Result<void> visit_in(const std::filesystem::path& folder, const Visit& visit) {
  errno = 0;
  const std::vector<std::string> names = list_folder(folder);
  const auto lacks_descriptors = [] { return errno == EMFILE || errno == ENFILE; };
  if (names.empty() && lacks_descriptors()) return cannot("read " + folder.string());
  for (const auto& name : names) {
    if (!name.ends_with(socket_suffix) && !name.ends_with(draft_suffix)) continue;
    Handle socket = connect_local_socket(folder / name);
    if (!socket && lacks_descriptors()) return cannot("reach all the servers");
    if (!socket && errno == ECONNREFUSED) ::unlink((folder / name).c_str());
    if (socket && name.ends_with(socket_suffix) && peer_is_this_user(socket))
      visit(std::make_unique<SocketStream>(std::move(socket)));
  }
  return {};
}

}  // namespace

Handle connect_local_socket(const std::string& path) { return socket_at(path, ::connect); }

Result<std::unique_ptr<LocalListener>> LocalListener::open() {
  const auto folder = runtime_folder();
  if (!folder) return fail(folder.error());
  std::ignore = visit_in(*folder, [](auto /*it only clears away the dead*/) {});
  auto alarm = make_pipe();
  if (!alarm) return fail(alarm.error());
  return Address::make().map([&](Address&& address) -> std::unique_ptr<LocalListener> {
    return std::make_unique<SocketListener>(std::move(address), std::move(*alarm));
  });
}

Result<void> visit_servers(const Visit& visit) {
  Result<void> done = runtime_folder().map([](const auto& /*it is fit for use*/) {});
  for (const auto& folder : runtime_folders()) done = done.and_then([&] { return visit_in(folder, visit); });
  return done;
}

}  // namespace paddock::os
