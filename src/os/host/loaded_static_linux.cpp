#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "os/host/host.hpp"
#include "os/host/loaded.hpp"
#include "text/strings.hpp"

namespace paddock::os {

// Only a keeper that talks to systemd loads a library, and that is always the program `paddock-keeper`.
void* load_library(const char* /*name*/) { return nullptr; }

std::vector<std::string> keepers_environment() {
  std::vector<std::string> entries = environment();
  std::erase_if(entries, [](const std::string& entry) { return sets_variable(entry, "LD_PRELOAD"); });
  return entries;
}

// Reading /etc/passwd would miss the users of a directory service.
std::optional<UserEntry> look_up_user() {
  const std::string command =
      "command -p getent passwd " + std::to_string(::geteuid()) + " </dev/null 2>/dev/null";
  FILE* const answer = ::popen(command.c_str(), "re");
  if (answer == nullptr) return std::nullopt;
  std::array<char, 16384> line{};
  const std::size_t size = std::fread(line.data(), 1, line.size(), answer);
  ::pclose(answer);
  // NAME:PASSWORD:UID:GID:COMMENT:HOME:SHELL
  std::string_view rest = text::trim({line.data(), size});
  if (std::ranges::count(rest, ':') != 6) return std::nullopt;
  const std::string_view shell = rest.substr(rest.rfind(':') + 1);
  rest.remove_suffix(shell.size() + 1);
  return UserEntry{std::string(rest.substr(rest.rfind(':') + 1)), std::string(shell)};
}

}  // namespace paddock::os
