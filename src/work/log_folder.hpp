#pragma once

#include <filesystem>
#include <paddock/error.hpp>
#include <vector>

#include "os/system/handle.hpp"

namespace paddock::work {

/// The private folder, on a disk, that holds one runtime's log files. It is made when first needed. A lock
/// beside it shows that its runtime lives. Every call may block, and all but `sweep` belong on one thread.
class LogFolder {
 public:
  /// Empty for this user's own.
  explicit LogFolder(std::filesystem::path state_folder);

  /// A name for another file.
  Result<std::filesystem::path> next_path();
  /// With all that is in it.
  void remove();
  /// Removes the folders of runtimes that are dead.
  void sweep() const;

 private:
  Result<void> make_in(const std::filesystem::path& parent);

  std::vector<std::filesystem::path> parents_;  ///< Best first.
  std::filesystem::path path_;
  os::Handle lock_;
  std::uint64_t files_named_ = 0;
};

}  // namespace paddock::work
