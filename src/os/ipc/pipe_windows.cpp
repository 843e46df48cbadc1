#include "os/ipc/pipe_windows.hpp"

#include <array>

#include <algorithm>

#include "os/host/host.hpp"
#include "os/system/error.hpp"

namespace paddock::os {
namespace {

Result<Pipe> make_named_pipe(DWORD direction, DWORD their_access, DWORD their_flags) {
  constexpr DWORD capacity = 64 << 10;
  const std::wstring name = widen(R"(\\.\pipe\paddock-)" + random_token());
  // There is one instance. If a stranger were to connect first, our own attempt would fail.
  Pipe pipe;
  pipe.ours =
      own(::CreateNamedPipeW(name.c_str(), direction | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                             PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, capacity, capacity, 0, nullptr));
  if (pipe.ours)
    pipe.theirs =
        own(::CreateFileW(name.c_str(), their_access, 0, nullptr, OPEN_EXISTING, their_flags, nullptr));
  if (!pipe.theirs) return cannot("make a pipe");
  return pipe;
}

}  // namespace

// A command's end blocks, as programs expect. Some runtimes also ask for its state, or set it.
Result<Pipe> pipe_from_child() {
  return make_named_pipe(PIPE_ACCESS_INBOUND, GENERIC_WRITE | FILE_READ_ATTRIBUTES, 0);
}
Result<Pipe> pipe_to_child() {
  return make_named_pipe(PIPE_ACCESS_OUTBOUND, GENERIC_READ | FILE_WRITE_ATTRIBUTES, 0);
}

Result<Pipe> two_way_pipe() {
  return make_named_pipe(PIPE_ACCESS_DUPLEX, GENERIC_READ | GENERIC_WRITE, FILE_FLAG_OVERLAPPED);
}

Native own_stream(StandardStream which) {
  constexpr std::array names{STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
  return native(::GetStdHandle(names.at(static_cast<std::size_t>(which))));
}

std::filesystem::path null_device() { return "NUL"; }

Handle open_for_child(const std::filesystem::path& path, FileUse use) {
  const auto open = [&](DWORD access, DWORD disposition) {
    return own(::CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                             nullptr, disposition, FILE_ATTRIBUTE_NORMAL, nullptr));
  };
  if (use == FileUse::read) return open(GENERIC_READ, OPEN_EXISTING);
  if (use == FileUse::append) return open(FILE_GENERIC_WRITE & ~FILE_WRITE_DATA, OPEN_ALWAYS);
  return open(GENERIC_WRITE, CREATE_ALWAYS);
}

void make_blocking(const Handle& /*stream*/) {}

Result<Handle> duplicate(Native handle, const std::string& what) {
  // As a handle, this number would mean our own process.
  if (handle == no_handle) return fail(ErrorCode::invalid_argument, what + " is not open");
  Handle copy = copy_handle(handle);
  if (!copy) return cannot("duplicate " + what);
  return copy;
}

void Operation::begin(const std::function<BOOL(OVERLAPPED*)>& start) {
  overlapped_ = {};
  overlapped_.hEvent = raw(event_);
  state_ = start(&overlapped_) || ::GetLastError() == ERROR_IO_PENDING ? State::under_way : State::refused;
  if (state_ == State::refused) ::SetEvent(raw(event_));
}

std::optional<DWORD> Operation::finish() {
  if (std::exchange(state_, State::none) != State::under_way) return std::nullopt;
  // The result is stored before the event is set, which must not happen to a later operation.
  ::WaitForSingleObject(raw(event_), INFINITE);
  DWORD count = 0;
  return ::GetOverlappedResult(pipe_, &overlapped_, &count, FALSE) ? std::optional(count) : std::nullopt;
}

void Operation::cancel() {
  if (state_ == State::under_way) ::CancelIoEx(pipe_, &overlapped_);
  finish();
}

void PipeInput::await() {
  if (begun() && !is_signalled(event())) return;
  finish();
  // A read of no bytes ends when there are some.
  begin([this](OVERLAPPED* overlapped) { return ::ReadFile(pipe_, overlapped, 0, nullptr, overlapped); });
}

std::optional<std::string_view> PipeInput::read(std::span<char> buffer) {
  DWORD waiting = 0;
  if (!::PeekNamedPipe(pipe_, nullptr, 0, nullptr, &waiting, nullptr)) return std::nullopt;
  if (waiting == 0) return std::string_view();
  cancel();
  const auto size = static_cast<DWORD>(std::min<std::size_t>(waiting, buffer.size()));
  begin([&](OVERLAPPED* overlapped) { return ::ReadFile(pipe_, buffer.data(), size, nullptr, overlapped); });
  const auto count = finish();
  return count ? std::optional(std::string_view(buffer.data(), *count)) : std::nullopt;
}

bool PipeOutput::busy() {
  if (!begun()) return false;
  if (!is_signalled(event())) return true;
  if (finish() != bytes_.size()) broken_ = true;
  bytes_ = std::string();
  return false;
}

void PipeOutput::write(std::string bytes) {
  bytes_ = std::move(bytes);
  begin([this](OVERLAPPED* overlapped) {
    return ::WriteFile(pipe_, bytes_.data(), static_cast<DWORD>(bytes_.size()), nullptr, overlapped);
  });
}

}  // namespace paddock::os
