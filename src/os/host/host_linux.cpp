#include "os/host/host.hpp"

namespace paddock::os {

std::filesystem::path own_program() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown);
}

std::filesystem::path deleted_present_folder() {
  constexpr std::string_view mark = " (deleted)";
  std::error_code unknown;
  const std::string link = std::filesystem::read_symlink("/proc/self/cwd", unknown);
  return link.ends_with(mark) ? link.substr(0, link.size() - mark.size()) : "";
}

}  // namespace paddock::os
