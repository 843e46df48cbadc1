#include "os/host/account.hpp"

#include "text/path.hpp"

namespace paddock::os {

std::optional<std::filesystem::path> expand_home(const std::filesystem::path& folder) {
  if (folder.empty() || *folder.begin() != "~") return folder;
  std::filesystem::path expanded = text::to_path(home_folder());
  if (expanded.empty()) return std::nullopt;
  for (auto part = std::next(folder.begin()); part != folder.end(); ++part) expanded /= *part;
  return expanded;
}

}  // namespace paddock::os
