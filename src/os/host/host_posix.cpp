#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "os/host/account.hpp"
#include "os/host/host.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS does not declare it.

namespace paddock::os {

std::vector<std::string> environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

std::optional<std::string> variable(std::string_view name) {
  const char* value = std::getenv(std::string(name).c_str());
  return value != nullptr && *value != '\0' ? std::optional(value) : std::nullopt;
}

bool sets_variable(std::string_view entry, std::string_view name) {
  return entry.starts_with(name) && entry.substr(name.size()).starts_with('=');
}

std::string program_file(std::string_view name) { return std::string(name); }

bool is_executable(const std::filesystem::path& file) {
  struct stat facts{};
  return ::stat(file.c_str(), &facts) == 0 && S_ISREG(facts.st_mode) && ::access(file.c_str(), X_OK) == 0;
}

std::optional<std::filesystem::path> find_program(std::string_view name) {
  const std::string path = variable("PATH").value_or(std::string(default_path));
  for (const auto folder : text::split(path, ':')) {
    auto file = std::filesystem::path(folder) / name;
    if (file.is_absolute() && is_executable(file)) return file;
  }
  return std::nullopt;
}

std::filesystem::path state_folder() {
  const std::filesystem::path chosen = variable("XDG_STATE_HOME").value_or("");
  if (chosen.is_absolute()) return chosen / "paddock";
  const std::filesystem::path home = home_folder();
  return home.is_absolute() ? home / ".local/state/paddock" : std::filesystem::path();
}

std::filesystem::path own_state_folder() {
  std::filesystem::path folder = state_folder();
  if (::geteuid() != 0) return folder;
  struct stat nearest{};
  auto place = folder;
  while (place.has_relative_path() && ::stat(place.c_str(), &nearest) != 0) place = place.parent_path();
  if (nearest.st_uid != 0) folder.clear();
  return folder;
}

std::uint64_t descriptor_limit() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  // macOS refuses more than OPEN_MAX, whatever the hard limit says.
  for (const rlim_t wanted : {rlim_t{10240}, rlim_t{1} << 20}) {
    limit.rlim_cur = std::max(limit.rlim_cur, std::min(wanted, limit.rlim_max));
    ::setrlimit(RLIMIT_NOFILE, &limit);
  }
}

Result<Handle> anonymous_file(std::string_view content) {
  Handle file = make_unnamed_file();
  if (!file) return cannot("make a temporary file");
  for (std::size_t done = 0; done < content.size();) {
    const auto count = retry(
        [&] { return ::pwrite(file.fd(), &content[done], content.size() - done, static_cast<off_t>(done)); });
    if (count < 0) return cannot("write a temporary file");
    done += static_cast<std::size_t>(count);
  }
  return file;
}

std::string random_token() {
  std::array<char, 8> bytes{};
  if (!fill_at_random(bytes)) throw std::system_error(last_error(), "no random bytes");
  return text::hexadecimal({bytes.data(), bytes.size()});
}

}  // namespace paddock::os
