#include <sys/stat.h>
#include <unistd.h>

#include <string>

#include "os/file/disk.hpp"

namespace paddock::os {

// Unlike /tmp, it outlives a reboot, so it is on a disk.
std::vector<std::filesystem::path> spare_disk_folders() {
  return {"/var/tmp/paddock-logs-" + std::to_string(::geteuid())};
}

bool is_private_folder(const std::filesystem::path& folder) {
  struct stat facts{};
  return ::lstat(folder.c_str(), &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_uid == ::geteuid() &&
         (facts.st_mode & 077) == 0;
}

}  // namespace paddock::os
