#include <dlfcn.h>
#include <pwd.h>
#include <unistd.h>

#include <array>

#include "os/host/host.hpp"
#include "os/host/loaded.hpp"

namespace paddock::os {

void* load_library(const char* name) { return ::dlopen(name, RTLD_LAZY); }

std::vector<std::string> keepers_environment() { return environment(); }

std::optional<UserEntry> look_up_user() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> buffer{};
  ::getpwuid_r(::geteuid(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr || found->pw_dir == nullptr || found->pw_shell == nullptr) return std::nullopt;
  return UserEntry{found->pw_dir, found->pw_shell};
}

}  // namespace paddock::os
