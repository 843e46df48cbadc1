#include "os/system/posix.hpp"
#include "text/strings.hpp"

#include <dirent.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <memory>

#include "os/system/error.hpp"

namespace paddock::os {

std::error_code last_error() { return {errno, std::generic_category()}; }

void Handle::close() {
  if (!*this) return;
  const int cause = errno;  // A handle often goes out of scope between a failure and its report.
  ::close(static_cast<int>(release()));
  errno = cause;
}

Handle open_file(const std::string& path, int flags, int folder) {
  return Handle(retry([&] { return ::openat(folder, path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0600); }));
}

std::optional<std::string> read_file(const std::string& path, int folder) {
  const Handle file = open_file(path, O_RDONLY, folder);
  if (!file) return std::nullopt;
  std::string content;
  std::array<char, 4096> buffer;
  while (true) {
    const auto count = retry([&] { return ::read(file.fd(), buffer.data(), buffer.size()); });
    if (count < 0) return std::nullopt;
    if (count == 0) return content;
    content.append(buffer.data(), static_cast<std::size_t>(count));
  }
}

bool write_file(const std::string& path, std::string_view content, int folder) {
  const Handle file = open_file(path, O_WRONLY, folder);
  return file && retry([&] { return ::write(file.fd(), content.data(), content.size()); }) ==
                     static_cast<ssize_t>(content.size());
}

bool names_file(const std::string& path, const Handle& file) {
  struct stat named{};
  struct stat open{};
  return ::stat(path.c_str(), &named) == 0 && ::fstat(file.fd(), &open) == 0 && named.st_dev == open.st_dev &&
         named.st_ino == open.st_ino;
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir(path.c_str()), ::closedir);
  if (!folder) return names;
  while (const dirent* entry = ::readdir(folder.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

void close_inheritable(int first) {
  for (const auto& name : list_folder("/dev/fd")) {
    const int fd = text::to_number<int>(name).value_or(-1);
    if (fd >= first && ::fcntl(fd, F_GETFD) == 0) ::close(fd);
  }
}

ssize_t receive(int socket, std::span<char> buffer, std::optional<std::vector<Handle>>& handles) {
  constexpr std::size_t most_handles = 8;
  alignas(cmsghdr) std::array<char, 64 + most_handles * sizeof(int)> control{};
  iovec data{buffer.data(), buffer.size()};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  const auto count = retry([&] { return ::recvmsg(socket, &message, 0); });
  const cmsghdr* header = count > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
  if (header != nullptr && header->cmsg_type == SCM_RIGHTS) {
    handles.emplace();
    for (std::size_t at = 0; CMSG_LEN(at) < header->cmsg_len; at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(header) + at, sizeof fd);
      ::fcntl(fd, F_SETFD, FD_CLOEXEC);
      handles->emplace_back(fd);
    }
  }
  if (count > 0 && (message.msg_flags & MSG_CTRUNC) != 0) handles.emplace();
  return count;
}

void set_nonblocking(const Handle& handle) {
  ::fcntl(handle.fd(), F_SETFL, ::fcntl(handle.fd(), F_GETFL) | O_NONBLOCK);
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const auto& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace paddock::os
