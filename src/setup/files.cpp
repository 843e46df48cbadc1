#include "setup/files.hpp"

#include <fstream>
#include <iterator>

#include "os/file/file.hpp"
#include "os/host/host.hpp"
#include "os/system/error.hpp"
#include "text/path.hpp"

namespace paddock::setup {
namespace {

namespace fs = std::filesystem;

/// Unlike `canonical`, this also follows a link to a file that does not exist yet.
fs::path behind_links(fs::path file) {
  constexpr int most_links = 40;
  std::error_code not_a_link;
  for (int count = 0; count < most_links; ++count) {
    const fs::path target = fs::read_symlink(file, not_a_link);
    if (not_a_link) break;
    file = file.parent_path() / target;
  }
  return file;
}

/// Root, too, makes them for the owner of the folder above.
bool make_folders_in_place(const fs::path& folder) {
  std::error_code unknown;
  return fs::exists(folder, unknown) || !folder.has_relative_path() ||
         (make_folders_in_place(folder.parent_path()) && os::make_folders(folder) &&
          os::copy_owner(folder.parent_path(), folder));
}

std::error_code write_private(const fs::path& file, const std::string& content) {
  if (!make_folders_in_place(file.parent_path())) return os::last_error();
  const os::Handle handle = os::open_locked(file, std::chrono::seconds(1));
  return handle && os::write_all(handle.native(), content) ? std::error_code() : os::last_error();
}

}  // namespace

Result<Content> load(const fs::path& file) {
  const std::string action = "read " + text::from_path(file);
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (status.type() == fs::file_type::not_found) return Content();
  if (error) return os::cannot(action, error);
  if (!fs::is_regular_file(status))
    return fail(ErrorCode::refused, "cannot " + action + ": it is not a file");
  std::ifstream stream(file, std::ios::binary);
  if (!stream) return os::cannot(action);
  return Content(std::in_place, std::istreambuf_iterator<char>(stream), std::istreambuf_iterator<char>());
}

Result<void> store(const fs::path& file, const Content& content) {
  const std::string action = "write " + text::from_path(file);
  const fs::path target = behind_links(file);
  std::error_code ignored;
  const fs::file_status old = fs::status(target, ignored);
  if (fs::exists(old) && (old.permissions() & fs::perms::owner_write) == fs::perms::none) {
    return fail(ErrorCode::refused, "cannot " + action + ": it is read-only");
  }

  std::error_code error;
  if (content) {
    const fs::path draft = target.parent_path() / (".paddock-" + os::random_token());
    error = write_private(draft, *content);
    if (!error && !os::copy_owner(fs::exists(old) ? target : target.parent_path(), draft))
      error = os::last_error();
    if (!error && fs::exists(old)) fs::permissions(draft, old.permissions(), error);
    if (!error && content->starts_with("#!"))
      fs::permissions(draft, fs::perms::owner_exec, fs::perm_options::add, error);
    if (!error) fs::rename(draft, target, error);
    if (error) fs::remove(draft, ignored);
  } else {
    fs::remove(target, error);
    // The folders of setup's scripts go with the last of them.
    const fs::path folder = file.parent_path();
    const bool is_inner = folder.parent_path().filename() == "paddock" &&
                          (folder.filename() == "hooks" || folder.filename() == ".claude-plugin");
    if (is_inner && !fs::is_symlink(folder, ignored)) fs::remove(folder, ignored);
    const fs::path own = is_inner ? folder.parent_path() : folder;
    if (own.filename() == "paddock" && !fs::is_symlink(own, ignored)) fs::remove(own, ignored);
  }
  if (error) return os::cannot(action, error);
  return {};
}

}  // namespace paddock::setup
