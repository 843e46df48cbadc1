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

Result<Handle> null_input() {
  Handle device = open_file("/dev/null", O_RDONLY);
  if (!device) return cannot("open /dev/null");
  return device;
}

Result<Handle> duplicate(const Handle& handle, const std::string& what) {
  Handle copy(::fcntl(handle.fd(), F_DUPFD_CLOEXEC, 0));
  if (!copy) return cannot("duplicate " + what);
  return copy;
}

}  // namespace paddock::os
