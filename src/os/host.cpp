#include "os/host.hpp"

namespace paddock::os {

std::optional<std::string> variable(std::string_view name) {
  for (const auto& entry : environment()) {
    if (sets_variable(entry, name) && entry.size() > name.size() + 1) return entry.substr(name.size() + 1);
  }
  return std::nullopt;
}

}  // namespace paddock::os
