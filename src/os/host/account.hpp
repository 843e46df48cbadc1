#pragma once

// Facts about the user. They come from the environment or, since hosts often strip that, from the user
// database.

#include <filesystem>
#include <optional>
#include <string>

namespace paddock::os {

/// Empty if it is not known.
std::string home_folder();
/// With the home folder in place of a leading `~`. Nothing if that is needed, and is not known.
std::optional<std::filesystem::path> expand_home(const std::filesystem::path& folder);
/// Nothing on Windows, where every program gets the user's environment without one.
std::optional<std::string> login_shell();

/// Under `sudo -E`, where `home` is that of the person who typed it, makes this process theirs again. False
/// if that fails.
bool leave_sudo(const std::filesystem::path& home);

}  // namespace paddock::os
