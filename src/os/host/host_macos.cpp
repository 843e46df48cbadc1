#include <mach-o/dyld.h>

#include <array>
#include <climits>

#include "os/host/host.hpp"

namespace paddock::os {

std::filesystem::path own_program() {
  std::array<char, PATH_MAX + 1> name{};
  auto size = static_cast<std::uint32_t>(name.size());
  if (::_NSGetExecutablePath(name.data(), &size) != 0) return {};
  std::error_code unknown;
  return std::filesystem::canonical(name.data(), unknown);  // It may be a link, as Homebrew's are.
}

std::filesystem::path deleted_present_folder() { return {}; }

}  // namespace paddock::os
