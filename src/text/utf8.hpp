#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace paddock::text {

struct Decoded {
  enum class Kind { character, invalid, unfinished };
  Kind kind = Kind::invalid;
  char32_t code_point = 0;
  std::size_t size = 1;  ///< 1 if invalid; all of the input if unfinished.
};

/// The first character of `bytes`, which must not be empty. Unlike a library's decoder, this tells a
/// character that may yet be finished from one that is invalid.
Decoded decode(std::string_view bytes);

inline bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

/// A control, a line separator or an override of direction.
bool can_forge_layout(char32_t c);

/// `\xff`
std::string visible_byte(char byte);

/// Someone else's text, made safe to show within one line: controls, line separators, direction overrides
/// and invalid bytes are spelt out, and what is past `max_bytes` becomes an ellipsis.
std::string one_line(std::string_view bytes, std::size_t max_bytes = 200);

/// The same for text of any length, whose lines and tabs stay.
std::string printable(std::string_view bytes);

}  // namespace paddock::text
