#include <sys/inotify.h>
#include <unistd.h>

#include <array>

#include "os/file/removal_watch.hpp"

namespace paddock::os {

RemovalWatch::RemovalWatch(const std::filesystem::path& file)
    : news_(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) {
  // While a socket is bound, its removal shows only as a change in its count of links.
  ::inotify_add_watch(news_.fd(), file.c_str(), IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF);
  ::inotify_add_watch(news_.fd(), file.parent_path().c_str(), IN_DELETE_SELF | IN_MOVE_SELF);
}

void RemovalWatch::clear() const {
  std::array<char, 4096> events;
  while (::read(news_.fd(), events.data(), events.size()) > 0) {
  }
}

}  // namespace paddock::os
