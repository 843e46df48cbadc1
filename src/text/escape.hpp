#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace paddock::text {

inline constexpr std::size_t longest_escape = 4096;

/// The size of the escape sequence that `bytes` begins with, or nothing if its rest is still to come.
/// A sequence ends early at a byte that cannot belong to it, and one that is still unfinished after
/// `longest_escape` bytes is only its two-byte opening, so a stray ESC never swallows the text after it.
std::optional<std::size_t> escape_size(std::string_view bytes);

}  // namespace paddock::text
