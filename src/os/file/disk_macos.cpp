#include <sys/mount.h>

#include <string_view>

#include "os/file/disk.hpp"

namespace paddock::os {

bool lives_in_memory(const std::filesystem::path& folder) {
  struct statfs facts{};
  return ::statfs(folder.c_str(), &facts) == 0 && std::string_view(facts.f_fstypename) == "tmpfs";
}

}  // namespace paddock::os
