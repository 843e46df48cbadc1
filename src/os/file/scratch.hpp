#pragma once

#include <filesystem>
#include <paddock/error.hpp>
#include <vector>

#include "os/system/handle.hpp"

namespace paddock::os {

/// This user's private folder for sockets and scratch files, made if need be. Its owner and mode are checked.
/// It is the same with and without the environment of a login, where that can be told.
Result<std::filesystem::path> runtime_folder();

/// Where to look for this user's sockets and records: in that folder, and in the one that a program whose
/// environment was stripped would choose, as far as they exist and are private. POSIX only.
std::vector<std::filesystem::path> runtime_folders();

/// Those in there whose names end so.
std::vector<std::filesystem::path> runtime_files(std::string_view suffix);

/// A folder in there that goes with this object. POSIX only.
class Scratch {
 public:
  /// Also removes those that dead hosts have left.
  static Result<Scratch> make();
  /// The one that others can find by that name. If a living program has it, the cause is `EWOULDBLOCK`.
  static Result<Scratch> make(const std::string& name);
  static std::filesystem::path path_for(const std::string& name);
  Scratch(Scratch&&) = default;
  Scratch& operator=(Scratch&&) = delete;
  ~Scratch();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Leaves it to the child of a fork, which has a copy of this.
  void disown() { lock_.close(); }
  /// Makes it anew, if it has been removed. False if that fails.
  bool restore();

 private:
  Scratch(std::filesystem::path path, Handle lock) : path_(std::move(path)), lock_(std::move(lock)) {}

  std::filesystem::path path_;
  Handle lock_;
};

/// Removes the scratch folders of hosts that are dead.
void sweep_scratch();

}  // namespace paddock::os
