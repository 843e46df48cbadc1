#include "os/ipc/pipe.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"

namespace paddock::os {

Result<Pipe> pipe_from_child() {
  return make_pipe().map([](auto&& ends) {
    restore_sigpipe(ends[1]);
    return Pipe{std::move(ends[0]), std::move(ends[1])};
  });
}

Result<Pipe> pipe_to_child() {
  return make_pipe().map([](auto&& ends) { return Pipe{std::move(ends[1]), std::move(ends[0])}; });
}

Native own_stream(StandardStream which) { return static_cast<Native>(which); }

std::filesystem::path null_device() { return "/dev/null"; }

Handle open_for_child(const std::filesystem::path& path, FileUse use) {
  const int for_output = O_WRONLY | O_CREAT | (use == FileUse::append ? O_APPEND : O_TRUNC);
  const int flags = (use == FileUse::read ? O_RDONLY : for_output) | O_CLOEXEC | O_NOCTTY;
  Handle file(retry([&] { return ::open(path.c_str(), flags | O_NONBLOCK, 0666); }));
  if (file) ::fcntl(file.fd(), F_SETFL, flags);
  return file;
}

void make_blocking(const Handle& stream) {
  ::fcntl(stream.fd(), F_SETFL, ::fcntl(stream.fd(), F_GETFL) & ~O_NONBLOCK);
}

Result<Handle> duplicate(Native handle, const std::string& what) {
  Handle copy(::fcntl(static_cast<int>(handle), F_DUPFD_CLOEXEC, 0));
  if (!copy) return cannot("duplicate " + what);
  return copy;
}

}  // namespace paddock::os
