#include <sys/stat.h>
#include <unistd.h>

#include "os/file/disk.hpp"
#include "os/file/file.hpp"
#include "os/file/scratch.hpp"
#include "os/host/host.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"

namespace paddock::os {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "scratch-";

bool is_ours(const fs::path& folder) {
  struct stat facts{};
  return folder.is_absolute() && ::stat(folder.c_str(), &facts) == 0 && facts.st_uid == ::geteuid();
}

fs::path choose_runtime_folder(const fs::path& named = variable("XDG_RUNTIME_DIR").value_or("")) {
  const std::string user = std::to_string(::geteuid());
  // After `su`, the variable may name another user's.
  for (const fs::path& place : {named, fs::path("/run/user/" + user)}) {
    if (is_ours(place)) return place / "paddock";
  }
  return "/tmp/paddock-" + user;
}

Handle claim(const fs::path& folder) {
  Handle lock = open_file(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  return lock && try_lock(lock) ? std::move(lock) : Handle();
}

}  // namespace

Result<fs::path> runtime_folder() {
  fs::path folder = choose_runtime_folder();
  if (::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST)
    return cannot("make the folder " + folder.string());
  if (!is_private_folder(folder)) {
    return fail(ErrorCode::refused,
                folder.string() + " must be a folder of this user's that nobody else can enter (mode 700)");
  }
  return folder;
}

std::vector<fs::path> runtime_folders() {
  std::vector<fs::path> folders;
  for (const fs::path& folder : {choose_runtime_folder(), choose_runtime_folder({})}) {
    std::error_code unknown;
    if (is_private_folder(folder) && (folders.empty() || !fs::equivalent(folders[0], folder, unknown)))
      folders.push_back(folder);
  }
  return folders;
}

std::vector<fs::path> runtime_files(std::string_view suffix) {
  std::vector<fs::path> files;
  for (const fs::path& folder : runtime_folders()) {
    for (const std::string& name : list_folder(folder)) {
      if (name.ends_with(suffix)) files.push_back(folder / name);
    }
  }
  return files;
}

Result<Scratch> Scratch::make() {
  const auto parent = runtime_folder();
  if (!parent) return fail(parent.error());
  sweep_scratch();
  // Until it is locked, a new folder looks abandoned, and another host's sweep may take it.
  for (int attempt = 0; attempt < 8; ++attempt) {
    fs::path folder = *parent / (std::string(prefix) + random_token());
    if (::mkdir(folder.c_str(), 0700) != 0) break;
    if (Handle lock = claim(folder); lock && is_private_folder(folder))
      return Scratch(std::move(folder), std::move(lock));
    const int cause = errno;
    ::rmdir(folder.c_str());
    errno = cause;
  }
  return cannot("make a folder in " + parent->string());
}

fs::path Scratch::path_for(const std::string& name) {
  return choose_runtime_folder() / (std::string(prefix) + name);
}

Result<Scratch> Scratch::make(const std::string& name) {
  sweep_scratch();
  fs::path folder = path_for(name);
  if (::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST)
    return cannot("make the folder " + folder.string());
  Handle lock = claim(folder);
  if (!lock) return cannot("lock the folder " + folder.string());
  return Scratch(std::move(folder), std::move(lock));
}

bool Scratch::restore() {
  if (names_file(path_, lock_)) return true;
  if (!runtime_folder() || ::mkdir(path_.c_str(), 0700) != 0) return false;
  Handle lock = claim(path_);
  if (lock) lock_ = std::move(lock);
  return names_file(path_, lock_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  if (lock_) fs::remove_all(path_, ignored);
}

void sweep_scratch() {
  const fs::path parent = choose_runtime_folder();
  if (!is_private_folder(parent)) return;
  for (const auto& name : list_folder(parent)) {
    std::error_code ignored;
    if (const Handle lock = name.starts_with(prefix) ? claim(parent / name) : Handle())
      fs::remove_all(parent / name, ignored);
  }
}

}  // namespace paddock::os
