#include "os/host/host.hpp"

namespace paddock::os {

std::filesystem::path own_program() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown);
}

}  // namespace paddock::os
