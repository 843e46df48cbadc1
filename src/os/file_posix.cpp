#include <poll.h>
#include <unistd.h>

#include "os/file.hpp"
#include "os/posix.hpp"

namespace paddock::os {
namespace {

/// Whoever shares a stream with us may have made it non-blocking.
bool wait_if_busy(int fd, short readiness) {
  pollfd stream{fd, readiness, 0};
  return errno == EAGAIN && retry([&] { return ::poll(&stream, 1, -1); }) > 0;
}

}  // namespace

Handle create_file(const std::filesystem::path& path) {
  return Handle(
      retry([&] { return ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666); }));
}

std::string_view read_some(Native source, std::span<char> buffer) {
  const auto fd = static_cast<int>(source);
  while (true) {
    const auto count = retry([&] { return ::read(fd, buffer.data(), buffer.size()); });
    if (count >= 0) return {buffer.data(), static_cast<std::size_t>(count)};
    if (!wait_if_busy(fd, POLLIN)) return {};
  }
}

bool write_all(Native sink, std::string_view bytes) {
  const auto fd = static_cast<int>(sink);
  while (!bytes.empty()) {
    const auto count = retry([&] { return ::write(fd, bytes.data(), bytes.size()); });
    if (count < 0 && !wait_if_busy(fd, POLLOUT)) return false;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

}  // namespace paddock::os
