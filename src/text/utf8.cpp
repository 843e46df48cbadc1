#include "text/utf8.hpp"

#include "text/strings.hpp"

namespace paddock::text {

bool can_forge_layout(char32_t c) {
  const bool control = c < 0x20 || (c >= 0x7F && c <= 0x9F);
  const bool separator_or_direction = (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return control || separator_or_direction;
}

Decoded decode(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return {Decoded::Kind::character, lead, 1};
  if (lead < 0xC2 || lead > 0xF4) return {};
  const std::size_t size = 2 + std::size_t{lead >= 0xE0} + std::size_t{lead >= 0xF0};
  // The second byte's range rules out overlong forms, surrogates and what is past U+10FFFF.
  unsigned low = 0x80;
  unsigned high = 0xBF;
  if (lead == 0xE0) low = 0xA0;
  if (lead == 0xF0) low = 0x90;
  if (lead == 0xED) high = 0x9F;
  if (lead == 0xF4) high = 0x8F;
  char32_t code_point = lead & (0x7FU >> size);
  for (std::size_t index = 1; index < size; ++index) {
    if (index == bytes.size()) return {Decoded::Kind::unfinished, 0, index};
    const auto byte = static_cast<unsigned char>(bytes[index]);
    if (byte < low || byte > high) return {};
    code_point = code_point << 6 | (byte & 0x3FU);
    low = 0x80;
    high = 0xBF;
  }
  return {Decoded::Kind::character, code_point, size};
}

std::string visible_byte(char byte) { return "\\x" + hexadecimal({&byte, 1}); }

std::string one_line(std::string_view bytes, std::size_t max_bytes) {
  std::string line;
  while (!bytes.empty()) {
    if (line.size() >= max_bytes) return line + "…";
    const Decoded next = decode(bytes);
    const auto piece = bytes.substr(0, next.size);
    if (piece == "\n") {
      line += "\\n";
    } else if (next.kind == Decoded::Kind::character && !can_forge_layout(next.code_point)) {
      line += piece;
    } else {
      for (const char byte : piece) line += visible_byte(byte);
    }
    bytes.remove_prefix(next.size);
  }
  return line;
}

std::string printable(std::string_view bytes) {
  std::string safe;
  while (true) {
    const std::size_t end = bytes.find_first_of("\n\t");
    safe += one_line(bytes.substr(0, end), std::string::npos);
    if (end == std::string_view::npos) return safe;
    safe += bytes[end];
    bytes.remove_prefix(end + 1);
  }
}

}  // namespace paddock::text
