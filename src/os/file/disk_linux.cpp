#include <linux/magic.h>
#include <sys/vfs.h>

#include "os/file/disk.hpp"

namespace paddock::os {

bool lives_in_memory(const std::filesystem::path& folder) {
  struct statfs facts{};
  if (::statfs(folder.c_str(), &facts) != 0) return false;
  const auto type = static_cast<unsigned>(facts.f_type);
  return type == TMPFS_MAGIC || type == RAMFS_MAGIC;
}

}  // namespace paddock::os
