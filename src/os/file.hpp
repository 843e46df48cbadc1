#pragma once

// Blocking I/O, on handles that no child inherits. A failure leaves its cause in `last_error`.

#include <filesystem>
#include <span>
#include <string_view>

#include "os/handle.hpp"

namespace paddock::os {

/// Makes it, or empties it, for writing.
Handle create_file(const std::filesystem::path& path);

/// Empty at the end, or on failure.
std::string_view read_some(Native source, std::span<char> buffer);
bool write_all(Native sink, std::string_view bytes);

}  // namespace paddock::os
