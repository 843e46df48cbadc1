#include <sys/event.h>

#include "os/file/removal_watch.hpp"
#include "os/system/posix.hpp"

namespace paddock::os {

// A socket cannot be opened, so its folder is watched.
RemovalWatch::RemovalWatch(const std::filesystem::path& file)
    : news_(::kqueue()), folder_(open_file(file.parent_path(), O_EVTONLY)) {
  struct kevent change{};
  EV_SET(&change, static_cast<std::uintptr_t>(folder_.fd()), EVFILT_VNODE, EV_ADD | EV_CLEAR,
         NOTE_WRITE | NOTE_DELETE | NOTE_RENAME, 0, nullptr);
  ::fcntl(news_.fd(), F_SETFD, FD_CLOEXEC);
  ::kevent(news_.fd(), &change, 1, nullptr, 0, nullptr);
}

void RemovalWatch::clear() const {
  struct kevent event{};
  const timespec no_wait{};
  ::kevent(news_.fd(), nullptr, 0, &event, 1, &no_wait);
}

}  // namespace paddock::os
