// A server's pipe is named after its pid, so the process table finds all servers, and none leaves a name
// behind.

#include "os/system/windows.hpp"
// It needs the header above.
#include <sddl.h>

#include <array>

#include "os/ipc/local_socket.hpp"
#include "os/system/error.hpp"

namespace paddock::os {
namespace {

/// An elevated process counts as another user, or any program could type into an administrator's terminal.
struct Identity {
  std::wstring user;
  bool elevated = false;
  bool operator==(const Identity&) const = default;
};

std::optional<Identity> identity_of(Pid pid) {
  const Handle process = open_pid(pid);
  HANDLE opened = nullptr;
  if (!process || !::OpenProcessToken(raw(process), TOKEN_QUERY, &opened)) return std::nullopt;
  const Handle token = own(opened);
  alignas(TOKEN_USER) std::array<char, sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE> user{};
  TOKEN_ELEVATION elevation{};
  DWORD size = 0;
  wchar_t* name = nullptr;
  if (!::GetTokenInformation(opened, TokenUser, user.data(), static_cast<DWORD>(user.size()), &size) ||
      !::GetTokenInformation(opened, TokenElevation, &elevation, sizeof elevation, &size) ||
      !::ConvertSidToStringSidW(reinterpret_cast<TOKEN_USER*>(user.data())->User.Sid, &name)) {
    return std::nullopt;
  }
  Identity identity{name, elevation.TokenIsElevated != 0};
  ::LocalFree(name);
  return identity;
}

bool is_this_user(const Handle& pipe, BOOL(WINAPI* get_peer)(HANDLE, ULONG*)) {
  ULONG pid = 0;
  const auto peer = get_peer(raw(pipe), &pid) ? identity_of(pid) : std::nullopt;
  return peer && peer == identity_of(own_pid());
}

std::wstring pipe_name(Pid server) { return LR"(\\.\pipe\paddock-control-)" + std::to_wstring(server); }

/// Makes one overlapped call and waits for it. The byte count, or nothing if it failed or was given up.
std::optional<DWORD> complete(const Handle& pipe, const Handle& alarm, DWORD patience_ms,
                              const std::function<BOOL(OVERLAPPED*)>& start) {
  const Handle ended = make_event();
  OVERLAPPED overlapped{};
  overlapped.hEvent = raw(ended);
  if (is_signalled(alarm)) return std::nullopt;
  if (!start(&overlapped)) {
    if (::GetLastError() == ERROR_PIPE_CONNECTED) return 0;
    if (::GetLastError() != ERROR_IO_PENDING) return std::nullopt;
    const std::array events{raw(ended), raw(alarm)};
    if (::WaitForMultipleObjects(2, events.data(), FALSE, patience_ms) != WAIT_OBJECT_0) {
      ::CancelIoEx(raw(pipe), &overlapped);
    }
  }
  DWORD count = 0;
  return ::GetOverlappedResult(raw(pipe), &overlapped, &count, TRUE) ? std::optional(count) : std::nullopt;
}

class PipeStream final : public LocalStream {
 public:
  explicit PipeStream(Handle pipe, Pid peer = 0) : pipe_(std::move(pipe)), peer_(peer) {}

  [[nodiscard]] std::int64_t peer() const override { return peer_; }

  std::string_view read(std::span<char> buffer, std::optional<Duration> patience) override {
    const auto count =
        complete(pipe_, alarm_, patience ? static_cast<DWORD>(patience->count()) : INFINITE, [&](auto* call) {
          return ::ReadFile(raw(pipe_), buffer.data(), static_cast<DWORD>(buffer.size()), nullptr, call);
        });
    return {buffer.data(), count.value_or(0)};
  }

  bool write(std::string_view bytes) override {
    return bytes.size() == complete(pipe_, alarm_, INFINITE, [&](auto* call) {
             return ::WriteFile(raw(pipe_), bytes.data(), static_cast<DWORD>(bytes.size()), nullptr, call);
           });
  }

  void shut() override { ::SetEvent(raw(alarm_)); }

 private:
  Handle pipe_;
  Pid peer_;
  Handle alarm_ = make_event();
};

/// One end for one caller, which only this user may open.
Handle make_instance(DWORD flags) {
  constexpr DWORD capacity = 64 << 10;
  const auto self = identity_of(own_pid());
  SECURITY_ATTRIBUTES access{sizeof access, nullptr, FALSE};
  if (!self || !::ConvertStringSecurityDescriptorToSecurityDescriptorW(
                   (L"D:P(A;;GA;;;" + self->user + L")").c_str(), SDDL_REVISION_1,
                   &access.lpSecurityDescriptor, nullptr)) {
    return {};
  }
  Handle pipe = own(::CreateNamedPipeW(
      pipe_name(own_pid()).c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
      PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, capacity, capacity, 0, &access));
  ::LocalFree(access.lpSecurityDescriptor);
  return pipe;
}

class PipeListener final : public LocalListener {
 public:
  explicit PipeListener(Handle first) : waiting_(std::move(first)) {}

  std::unique_ptr<LocalStream> accept() override {
    constexpr DWORD rest_ms = 100;
    while (!is_signalled(alarm_)) {
      const auto connect = [&](auto* call) { return ::ConnectNamedPipe(raw(waiting_), call); };
      const bool welcome = complete(waiting_, alarm_, INFINITE, connect) &&
                           is_this_user(waiting_, ::GetNamedPipeClientProcessId);
      // The next is made first: a name with no instance is free for anyone to take.
      Handle next = make_instance(0);
      if (!next) {
        ::WaitForSingleObject(raw(alarm_), rest_ms);
        continue;
      }
      Handle caller = std::exchange(waiting_, std::move(next));
      ULONG client = 0;
      if (welcome && ::GetNamedPipeClientProcessId(raw(caller), &client) != 0)
        return std::make_unique<PipeStream>(std::move(caller), client);
    }
    waiting_.close();
    return nullptr;
  }

  void shut() override { ::SetEvent(raw(alarm_)); }

 private:
  Handle waiting_;
  Handle alarm_ = make_event();
};

Handle connect_to(Pid server) {
  constexpr DWORD patience_ms = 1000;
  const std::wstring name = pipe_name(server);
  while (true) {
    // Whoever has the name may learn who we are, but not act as us.
    Handle pipe =
        own(::CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                          FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, nullptr));
    if (pipe || ::GetLastError() != ERROR_PIPE_BUSY || !::WaitNamedPipeW(name.c_str(), patience_ms))
      return pipe;
  }
}

}  // namespace

Result<std::unique_ptr<LocalListener>> LocalListener::open() {
  Handle first = make_instance(FILE_FLAG_FIRST_PIPE_INSTANCE);
  if (!first) return cannot("make a named pipe");
  return std::make_unique<PipeListener>(std::move(first));
}

Result<void> visit_servers(const std::function<void(std::unique_ptr<LocalStream>)>& visit) {
  for (const auto& process : process_table()) {
    Handle pipe = connect_to(process.id.pid);
    if (pipe && is_this_user(pipe, ::GetNamedPipeServerProcessId)) {
      visit(std::make_unique<PipeStream>(std::move(pipe)));
    }
  }
  return {};
}

}  // namespace paddock::os
