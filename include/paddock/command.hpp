#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace paddock {

using Duration = std::chrono::milliseconds;

/// Laid over the host's environment as it is at the start. An empty optional removes the variable.
using Environment = std::map<std::string, std::optional<std::string>>;

/// What to start. Give `argv` or `script`, not both. Strings are UTF-8.
struct Command {
  /// The program and its arguments, with no shell. The program is looked up in the command's own `PATH`.
  std::vector<std::string> argv{};
  /// Text for the runtime's shell, of any length.
  std::string script{};
  /// Empty means the host's present folder.
  std::filesystem::path cwd{};
  Environment env{};
  /// All of standard input. Without it the command reads the null device.
  std::optional<std::string> input{};
  /// Stops the range this long after the call, even if it is still starting, with the reason `timeout`.
  std::optional<Duration> timeout{};
  /// Caps on the whole range. One that this machine cannot enforce fails the start.
  std::optional<std::uint64_t> memory_bytes{};
  std::optional<std::uint32_t> max_processes{};
};

}  // namespace paddock
