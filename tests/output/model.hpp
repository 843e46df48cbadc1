#pragma once

// The output rules once more, written for plainness and sharing no code with the product.

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::test::model {

/// The same on every standard library, which the distributions are not.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  std::size_t below(std::size_t limit) { return engine_() % limit; }
  template <class T>
  T among(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

 private:
  std::mt19937 engine_;
};

inline std::string encode(std::uint32_t code_point) {
  if (code_point < 0x80) return {static_cast<char>(code_point)};
  const std::size_t size = code_point < 0x800 ? 2 : (code_point < 0x10000 ? 3 : 4);
  std::string bytes(size, '\0');
  for (std::size_t i = size - 1; i > 0; --i, code_point >>= 6)
    bytes[i] = static_cast<char>(0x80 | (code_point & 0x3F));
  bytes[0] = static_cast<char>((0xFF00U >> size) | code_point);
  return bytes;
}

/// 0 unless `bytes` begins with the encoding of a Unicode scalar value.
inline std::size_t character_size(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return 1;
  for (std::size_t size = 2; size <= 4 && size <= bytes.size(); ++size) {
    std::uint32_t value = lead & (0x7FU >> size);
    for (std::size_t i = 1; i < size; ++i)
      value = value << 6 | (static_cast<unsigned char>(bytes[i]) & 0x3FU);
    const bool scalar = value <= 0x10FFFF && (value < 0xD800 || value > 0xDFFF);
    if (scalar && encode(value) == bytes.substr(0, size)) return size;
  }
  return 0;
}

inline bool valid_utf8(std::string_view bytes) {
  while (!bytes.empty() && character_size(bytes) != 0) bytes.remove_prefix(character_size(bytes));
  return bytes.empty();
}

/// For a stream whose every ESC begins a whole sequence.
inline std::size_t sequence_size(std::string_view bytes) {
  if (bytes[1] == '[') return bytes.find_first_not_of("0123456789;?", 2) + 1;
  if (bytes[1] == '(') return 3;
  if (bytes[1] != ']') return 2;
  const std::size_t end = bytes.find_first_of("\a\\");
  return end + 1;
}

inline std::string spell(std::string_view raw) {
  std::string text;
  while (!raw.empty()) {
    const std::size_t size = raw[0] == '\x1b' ? sequence_size(raw) : character_size(raw);
    const auto byte = static_cast<unsigned char>(raw[0]);
    if (size == 0 || byte == 0) {
      text += {'\\', 'x', "0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    } else if (byte != 0x1B) {
      text += raw.substr(0, size);
    }
    raw.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return text;
}

inline std::string clean(std::string_view raw) {
  std::string text;
  std::string piece;
  std::vector<std::string> pieces;
  for (const char byte : spell(raw) + "\n") {
    if (byte != '\r' && byte != '\n') {
      piece += byte;
      continue;
    }
    if (!piece.empty()) pieces.push_back(piece);
    piece.clear();
    if (byte == '\r') continue;
    if (pieces.size() > 11)
      pieces = {pieces.front(), "[... " + std::to_string(pieces.size() - 2) + " redraws left out ...]",
                pieces.back()};
    for (const std::string& each : pieces) text += (&each == pieces.data() ? "" : "\\r") + each;
    text += "\n";
    pieces.clear();
  }
  text.pop_back();
  return text;
}

/// At least `size` bytes of characters, faults and whole sequences.
inline std::string stream(Dice& dice, std::size_t size, const std::vector<std::string>& more = {}) {
  std::vector<std::string> parts{"\n",
                                 "\t",
                                 "é",
                                 "€",
                                 "😀",
                                 {'\0'},
                                 "\xff",
                                 "\x1b[0m",
                                 "\x1b[?25l",
                                 "\x1b(B",
                                 "\x1b=",
                                 "\x1b]0;title\a",
                                 "\x1b]8;;link\x1b\\"};
  parts.insert(parts.end(), more.begin(), more.end());
  std::string raw;
  while (raw.size() < size) raw += dice.below(2) == 0 ? dice.among(parts) : std::to_string(dice.below(1000));
  return raw;
}

}  // namespace paddock::test::model
