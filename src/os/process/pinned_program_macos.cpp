// A descriptor cannot be executed here, so a program whose file has gone is copied back from one.

#include <sys/stat.h>

#include "os/file/file.hpp"
#include "os/file/scratch.hpp"
#include "os/process/pinned_program.hpp"
#include "os/system/posix.hpp"

namespace paddock::os {
namespace {

bool copy_program(const Handle& from, const std::filesystem::path& to) {
  const Handle copy = create_file(to);
  if (!copy || !rewind(from)) return false;
  std::array<char, 16384> buffer;
  for (std::string_view bytes; !(bytes = read_some(from.native(), buffer)).empty();) {
    if (!write_all(copy.native(), bytes)) return false;
  }
  return ::fchmod(copy.fd(), 0700) == 0;
}

}  // namespace

struct PinnedProgram::Pin {
  Handle file;
  std::optional<Scratch> copy{};
};

PinnedProgram::PinnedProgram(std::filesystem::path name)
    : name_(std::move(name)), pin_(std::make_unique<Pin>(Pin{open_file(name_, O_RDONLY | O_NONBLOCK)})) {}

PinnedProgram::~PinnedProgram() = default;

std::filesystem::path PinnedProgram::file() {
  if (!pin_->file || names_file(name_, pin_->file)) return name_;
  std::error_code unknown;
  if (!pin_->copy || !std::filesystem::exists(pin_->copy->path() / name_.filename(), unknown)) {
    auto folder = Scratch::make();
    if (!folder || !copy_program(pin_->file, folder->path() / name_.filename())) return name_;
    pin_->copy.emplace(std::move(*folder));
  }
  return pin_->copy->path() / name_.filename();
}

}  // namespace paddock::os
