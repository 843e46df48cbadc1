#include "text/escape.hpp"

namespace paddock::text {
namespace {

constexpr char escape = '\x1b';

/// Bytes from 0x20 to `last_inner`, then one final byte.
std::optional<std::size_t> through_final_byte(std::string_view bytes, std::size_t from, unsigned last_inner) {
  for (std::size_t at = from; at < bytes.size(); ++at) {
    const auto byte = static_cast<unsigned char>(bytes[at]);
    if (byte < 0x20 || byte > 0x7E) return at;
    if (byte > last_inner) return at + 1;
  }
  return std::nullopt;
}

std::optional<std::size_t> through_terminator(std::string_view bytes) {
  const auto at = bytes.find_first_of("\a\x18\x1a\x1b", 2);
  if (at == std::string_view::npos) return std::nullopt;
  if (bytes[at] != escape) return at + 1;
  if (at + 1 == bytes.size()) return std::nullopt;
  return bytes[at + 1] == '\\' ? at + 2 : at;
}

}  // namespace

std::optional<std::size_t> escape_size(std::string_view bytes) {
  if (bytes.size() < 2) return std::nullopt;
  bytes = bytes.substr(0, longest_escape);
  std::optional<std::size_t> size;
  switch (bytes[1]) {
    case '[': size = through_final_byte(bytes, 2, 0x3F); break;
    case ']':
    case 'P':
    case 'X':
    case '^':
    case '_': size = through_terminator(bytes); break;
    default: size = through_final_byte(bytes, 1, 0x2F);
  }
  if (!size && bytes.size() == longest_escape) return 2;
  return size;
}

}  // namespace paddock::text
