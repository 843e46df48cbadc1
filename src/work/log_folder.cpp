#include "work/log_folder.hpp"

#include "os/file/disk.hpp"
#include "os/file/file.hpp"
#include "os/host/host.hpp"
#include "os/system/error.hpp"
#include "text/path.hpp"

namespace paddock::work {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view log_folder_prefix = "runtime-";

fs::path lock_file_of(fs::path folder) { return folder += ".lock"; }

void remove_with_lock(const fs::path& folder) {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
  fs::remove(lock_file_of(folder), ignored);
}

/// Its runtime was killed as it made or removed the folder. A new one may only be about to be locked.
bool is_stray_lock(const fs::path& file) {
  std::error_code unknown;
  const auto made_at = fs::last_write_time(file, unknown);
  return file.extension() == ".lock" && !unknown &&
         made_at < fs::file_time_type::clock::now() - std::chrono::minutes(1);
}

}  // namespace

LogFolder::LogFolder(fs::path state_folder) : parents_(os::spare_disk_folders()) {
  if (state_folder.empty()) state_folder = os::state_folder();
  std::error_code unknown;
  if (!state_folder.empty()) parents_.insert(parents_.begin(), fs::absolute(state_folder, unknown) / "logs");
}

Result<fs::path> LogFolder::next_path() {
  // Someone may have cleaned it away.
  if (!path_.empty() && !os::is_private_folder(path_)) remove();
  Result<void> made = fail(ErrorCode::system, "there is no folder for it");
  for (auto parent = parents_.begin(); path_.empty() && parent != parents_.end(); ++parent)
    made = make_in(*parent);
  if (path_.empty()) return fail(made.error());
  return path_ / (std::to_string(++files_named_) + ".log");
}

Result<void> LogFolder::make_in(const fs::path& parent) {
  const std::string name = text::from_path(parent);
  if (!os::make_folders(parent)) return os::cannot("make " + name);
  if (!os::is_private_folder(parent)) return fail(ErrorCode::refused, name + " is not a private folder");
  if (os::lives_in_memory(parent)) return fail(ErrorCode::refused, name + " is in memory");
  // The lock comes first, so that no sweep meets the folder without it.
  fs::path folder = parent / (std::string(log_folder_prefix) + os::random_token());
  os::Handle lock = os::open_locked(lock_file_of(folder), {});
  if (!lock || !os::make_folders(folder)) {
    const auto failure = os::cannot("make a folder in " + name);
    remove_with_lock(folder);
    return failure;
  }
  path_ = std::move(folder);
  lock_ = std::move(lock);
  return {};
}

void LogFolder::remove() {
  if (!path_.empty()) remove_with_lock(std::exchange(path_, {}));
  lock_.close();
}

void LogFolder::sweep() const {
  for (const fs::path& parent : parents_) {
    if (!os::is_private_folder(parent)) continue;
    std::error_code error;
    for (fs::directory_iterator next(parent, error), end; !error && next != end; next.increment(error)) {
      fs::path folder = next->path();
      if (!text::from_path(folder.filename()).starts_with(log_folder_prefix)) continue;
      if (is_stray_lock(folder)) {
        folder.replace_extension();
      } else if (!os::is_private_folder(folder)) {
        continue;
      }
      if (const os::Handle lock = os::open_locked(lock_file_of(folder), {})) remove_with_lock(folder);
    }
  }
}

}  // namespace paddock::work
