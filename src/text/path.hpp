#pragma once

// `path::string()` and `path(std::string)` use the ANSI code page on Windows. These use UTF-8 everywhere.

#include <filesystem>
#include <string>
#include <string_view>

namespace paddock::text {

inline std::string from_path(const std::filesystem::path& path) {
  const std::u8string bytes = path.u8string();
  return {bytes.begin(), bytes.end()};
}

inline std::filesystem::path to_path(std::string_view bytes) {
  return std::u8string(bytes.begin(), bytes.end());
}

}  // namespace paddock::text
