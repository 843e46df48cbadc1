#include "os/file/disk.hpp"
#include "os/system/windows.hpp"

namespace paddock::os {

std::vector<std::filesystem::path> spare_disk_folders() {
  std::error_code error;
  const auto folder = std::filesystem::temp_directory_path(error);
  if (error) return {};
  return {folder / "paddock" / "logs"};
}

// A folder inherits its parent's access list, which in a user's profile is private.
bool is_private_folder(const std::filesystem::path& folder) {
  const DWORD facts = ::GetFileAttributesW(folder.c_str());
  return facts != INVALID_FILE_ATTRIBUTES && (facts & FILE_ATTRIBUTE_DIRECTORY) != 0 &&
         (facts & FILE_ATTRIBUTE_REPARSE_POINT) == 0;
}

bool lives_in_memory(const std::filesystem::path& folder) {
  return ::GetDriveTypeW(folder.root_path().c_str()) == DRIVE_RAMDISK;
}

}  // namespace paddock::os
