#include "os/host/account_posix.hpp"

#include <pwd.h>
#include <unistd.h>

#include <array>

#include "os/host/host.hpp"

namespace paddock::os {

std::string home_folder() {
  if (auto home = variable("HOME")) return *home;
  passwd account{};
  passwd* found = nullptr;
  std::array<char, 4096> strings{};
  ::getpwuid_r(::geteuid(), &account, strings.data(), strings.size(), &found);
  return found != nullptr ? found->pw_dir : "";
}

}  // namespace paddock::os
