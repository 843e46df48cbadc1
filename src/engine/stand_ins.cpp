#include "engine/stand_ins.hpp"

#include <algorithm>

#include "base/immortal.hpp"
#include "engine/claims.hpp"
#include "engine/invocation.hpp"
#include "os/file/file.hpp"
#include "os/host/host.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::engine {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view path_entry = "PATH=";
constexpr std::string_view link_to_client = ".client";
constexpr std::string_view folder_sign = "/engines/paddock-for-";

/// With the empty ones, which mean the present folder.
Words folders_in(const Words& environment) {
  const auto entry =
      std::ranges::find_if(environment, [](const auto& each) { return each.starts_with(path_entry); });
  if (entry == environment.end()) return {};
  return text::split_keeping_empty(std::string_view(*entry).substr(path_entry.size()), ':');
}

void set_path(Words& environment, const Words& folders) {
  for (std::string& entry : environment) {
    if (entry.starts_with(path_entry)) entry = std::string(path_entry) + text::join(folders, ":");
  }
}

bool is_ours(const std::string& folder) { return text::contains(folder, folder_sign); }

Words::const_iterator holder_of(std::string_view name, const Words& folders) {
  return std::ranges::find_if(folders, [&](const std::string& folder) {
    return !is_ours(folder) && os::is_executable(text::to_path(folder.empty() ? "." : folder) / name);
  });
}

fs::path path_in(const std::string& folder, std::string_view name) {
  std::error_code unknown;
  return fs::absolute(text::to_path(folder.empty() ? "." : folder) / name, unknown);
}

/// It lasts, since a script may write down where it has found the client. Empty if it cannot be made.
std::string folder_for(const fs::path& client) {
  const std::string name = text::from_path(client.filename());
  static const auto& keeper = immortal<fs::path>(os::own_program().parent_path() / "paddock-keeper");
  const fs::path place = home();
  std::string folder =
      text::from_path(place.parent_path()).append(folder_sign).append(name).append("-") +
      std::to_string(std::hash<std::string>()(text::from_path(keeper / client.relative_path())) %
                     1'000'000'000);
  const fs::path link = text::to_path(folder) / name;
  if (place.empty() || text::contains(folder, ":")) return {};
  if (os::is_executable(link)) return folder;
  std::error_code is_there;
  if (os::is_executable(keeper) && os::make_folders(link.parent_path())) {
    fs::create_symlink(client, link.parent_path() / link_to_client, is_there);
    fs::create_symlink(keeper, link, is_there);
  }
  return os::is_executable(link) ? folder : "";
}

}  // namespace

bool add_stand_ins(Words& environment) {
  if (!os::has_signals()) return false;
  Words folders = folders_in(environment);
  std::erase_if(folders, is_ours);
  const std::size_t before = folders.size();
  for (const std::string_view name : client_names) {
    const auto holder = holder_of(name, folders);
    if (holder == folders.end()) continue;
    if (std::string folder = folder_for(path_in(*holder, name)); !folder.empty())
      folders.insert(holder, std::move(folder));
  }
  if (folders.size() != before) set_path(environment, folders);
  return folders.size() != before;
}

Client step_aside(const std::string& called_as, Words& environment) {
  Words folders = folders_in(environment);
  const auto first = std::ranges::find_if(folders, is_ours);
  const fs::path place = first == folders.end() ? fs::path() : text::to_path(*first).parent_path();
  if (std::erase_if(folders, is_ours) != 0) set_path(environment, folders);
  const fs::path link = text::to_path(called_as);
  if (!is_ours(called_as)) return {place, find_client(text::from_path(link.filename()), environment)};
  // A wrapper may have written this path down, and be the first in `PATH` itself.
  std::error_code gone;
  return {link.parent_path().parent_path(), fs::read_symlink(link.parent_path() / link_to_client, gone)};
}

fs::path find_client(std::string_view name, const Words& environment) {
  const Words folders = folders_in(environment);
  const auto holder = holder_of(name, folders);
  return holder == folders.end() ? fs::path() : path_in(*holder, name);
}

}  // namespace paddock::engine
