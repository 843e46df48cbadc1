#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <utility>

#include "os/file/file.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"

namespace paddock::os {
namespace {

/// Whoever shares a stream with us may have made it non-blocking.
bool wait_if_busy(int fd, short readiness) {
  pollfd stream{fd, readiness, 0};
  return errno == EAGAIN && retry([&] { return ::poll(&stream, 1, -1); }) > 0;
}

Handle once_locked(Handle file, std::chrono::milliseconds patience) {
  // `flock` has no time limit, and the holder may have been stopped.
  const auto give_up_at = std::chrono::steady_clock::now() + patience;
  while (file && !try_lock(file)) {
    if (errno != EWOULDBLOCK || std::chrono::steady_clock::now() > give_up_at) return {};
    ::usleep(200);
  }
  return file;
}

}  // namespace

Handle create_file(const std::filesystem::path& path) {
  Handle file(
      retry([&] { return ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666); }));
  if (file || errno != ENXIO) return file;
  // Linux cannot open a socket by any name, so we look for it among our own.
  for (const auto& name : list_folder("/dev/fd")) {
    Handle copy(::fcntl(text::to_number<int>(name).value_or(-1), F_DUPFD_CLOEXEC, 0));
    if (copy && names_file(path, copy)) return copy;
  }
  errno = ENXIO;
  return {};
}

Handle open_to_append(const std::filesystem::path& path) {
  return open_file(path, O_WRONLY | O_APPEND | O_NONBLOCK);
}

Handle open_shared(const std::filesystem::path& path, Opening opening) {
  return open_file(path, O_RDWR | O_APPEND | (opening == Opening::anew ? O_CREAT | O_EXCL : 0));
}

bool try_lock(const Handle& file) { return ::flock(file.fd(), LOCK_EX | LOCK_NB) == 0; }

bool is_removed(const Handle& file) {
  struct stat status{};
  return ::fstat(file.fd(), &status) == 0 && status.st_nlink == 0;
}

std::string_view read_at(const Handle& file, std::uint64_t offset, std::span<char> buffer) {
  const auto count = ::pread(file.fd(), buffer.data(), buffer.size(), static_cast<off_t>(offset));
  return {buffer.data(), count > 0 ? static_cast<std::size_t>(count) : 0};
}

bool write_at(const Handle& file, std::uint64_t offset, std::string_view bytes) {
  return std::cmp_equal(::pwrite(file.fd(), bytes.data(), bytes.size(), static_cast<off_t>(offset)),
                        bytes.size());
}

Handle open_locked(const std::filesystem::path& path, std::chrono::milliseconds patience) {
  Handle file = open_file(path, O_RDWR | O_CREAT | O_NONBLOCK);
  if (struct stat facts{}; !file || ::fstat(file.fd(), &facts) != 0 || !S_ISREG(facts.st_mode)) return {};
  return once_locked(std::move(file), patience);
}

Handle lock_folder(const std::filesystem::path& path, std::chrono::milliseconds patience) {
  return once_locked(open_file(path, O_RDONLY | O_DIRECTORY), patience);
}

bool copy_owner(const std::filesystem::path& from, const std::filesystem::path& to) {
  struct stat facts{};
  if (::geteuid() != 0) return true;
  return ::stat(from.c_str(), &facts) == 0 && ::lchown(to.c_str(), facts.st_uid, facts.st_gid) == 0;
}

bool rewind(const Handle& file) { return ::lseek(file.fd(), 0, SEEK_SET) == 0; }

bool make_folders(const std::filesystem::path& path) {
  const auto make = [&] { return ::mkdir(path.c_str(), 0700) == 0 || errno == EEXIST; };
  return make() ||
         (errno == ENOENT && path.has_relative_path() && make_folders(path.parent_path()) && make());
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
