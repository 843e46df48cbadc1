#include <sys/file.h>
#include <unistd.h>

#include <array>

#include "ledger/record_file.hpp"
#include "os/file/file.hpp"
#include "os/file/scratch.hpp"
#include "os/host/host.hpp"
#include "os/system/posix.hpp"

namespace paddock::ledger {
namespace {

constexpr std::string_view record_suffix = ".range";

/// The folder may be shared with another pid namespace, an earlier boot or another version of Paddock, whose
/// records would mean strangers here.
const std::string& name_prefix() {
  static const std::string prefix = std::string(wire::version) + "-" + os::pid_space() + "-";
  return prefix;
}

}  // namespace

std::optional<RecordFile> RecordFile::create(const wire::Held& held) {
  const auto folder = os::runtime_folder();
  if (!folder) return std::nullopt;
  std::string path = *folder / (name_prefix() + os::random_token().append(record_suffix));
  os::Handle file = os::open_file(path, O_RDWR | O_APPEND | O_CREAT | O_EXCL);
  if (!file) return std::nullopt;
  RecordFile made(std::move(path), std::move(file));
  // Nobody else tries the lock of an empty record.
  if (made.try_lock() && os::write_all(made.file_.native(), wire::encode_note(held))) return made;
  made.remove();
  return std::nullopt;
}

std::optional<RecordFile> RecordFile::open(const std::string& path) {
  RecordFile opened(path, os::open_file(path, O_RDWR | O_APPEND));
  if (opened.read().held.keeper.pid == 0) return std::nullopt;
  return opened;
}

void RecordFile::add(const wire::Note& note) { os::write_all(file_.native(), wire::encode_note(note)); }

const Record& RecordFile::read() {
  std::array<char, 4096> buffer;
  for (ssize_t count = 0;
       (count = ::pread(file_.fd(), buffer.data(), buffer.size(), static_cast<off_t>(bytes_read_))) > 0;) {
    notes_.feed({buffer.data(), static_cast<std::size_t>(count)});
    bytes_read_ += static_cast<std::size_t>(count);
  }
  record_.take(notes_);
  return record_;
}

bool RecordFile::try_lock() { return ::flock(file_.fd(), LOCK_EX | LOCK_NB) == 0; }

void RecordFile::remove() { ::unlink(record_.path.c_str()); }

std::vector<std::string> record_paths() {
  std::vector<std::string> paths;
  for (const auto& folder : os::runtime_folders()) {
    for (const std::string& name : os::list_folder(folder)) {
      if (name.ends_with(record_suffix) && name.starts_with(name_prefix())) paths.push_back(folder / name);
    }
  }
  return paths;
}

}  // namespace paddock::ledger
