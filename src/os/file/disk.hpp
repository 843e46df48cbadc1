#pragma once

// Where large private files can go without taking memory.

#include <filesystem>
#include <vector>

namespace paddock::os {

/// Folders for this user's large temporary files, for when the state folder will not do. They may not exist.
std::vector<std::filesystem::path> spare_disk_folders();
/// Whether it is a folder, not a link, that only this user can enter.
bool is_private_folder(const std::filesystem::path& folder);
/// Whether its file system keeps files in memory, as tmpfs does.
bool lives_in_memory(const std::filesystem::path& folder);

}  // namespace paddock::os
