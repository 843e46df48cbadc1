#include "os/process/pinned_program.hpp"
#include "os/system/posix.hpp"

namespace paddock::os {

struct PinnedProgram::Pin {
  Handle file;
};

PinnedProgram::PinnedProgram(std::filesystem::path name) : name_(std::move(name)) {
  // Above the numbers that a spawn gives its child's streams, which would replace it before the exec.
  constexpr int lowest = 4;
  const Handle file = open_file(name_, O_PATH);
  pin_ = std::make_unique<Pin>(Pin{Handle(::fcntl(file.fd(), F_DUPFD_CLOEXEC, lowest))});
}

PinnedProgram::~PinnedProgram() = default;

std::filesystem::path PinnedProgram::file() {
  if (!pin_->file || names_file(name_, pin_->file)) return name_;
  return "/proc/self/fd/" + std::to_string(pin_->file.fd());
}

}  // namespace paddock::os
