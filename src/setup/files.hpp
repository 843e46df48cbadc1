#pragma once

#include <filesystem>
#include <optional>
#include <paddock/error.hpp>
#include <string>

namespace paddock::setup {

/// All of a file, or nothing for one that does not exist.
using Content = std::optional<std::string>;

Result<Content> load(const std::filesystem::path& file);

/// Replaces, makes or deletes the file in one step. It goes through symbolic links and keeps the file's mode
/// and owner. A new file is private, a script is executable, and a read-only file is refused.
Result<void> store(const std::filesystem::path& file, const Content& content);

}  // namespace paddock::setup
