#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::text {

/// Leaves out empty pieces. The views point into `whole`.
inline std::vector<std::string_view> split(std::string_view whole, char separator) {
  std::vector<std::string_view> pieces;
  while (!whole.empty()) {
    const auto piece = whole.substr(0, whole.find(separator));
    if (!piece.empty()) pieces.push_back(piece);
    whole.remove_prefix(std::min(piece.size() + 1, whole.size()));
  }
  return pieces;
}

template <class Strings>
std::string join(const Strings& pieces, std::string_view separator) {
  std::string whole;
  std::string_view between;
  for (const auto& piece : pieces) {
    whole.append(between).append(piece);
    between = separator;
  }
  return whole;
}

inline std::string_view trim(std::string_view string) {
  constexpr std::string_view blank = " \t\r\n";
  const auto first = string.find_first_not_of(blank);
  if (first == std::string_view::npos) return {};
  return string.substr(first, string.find_last_not_of(blank) + 1 - first);
}

inline bool contains(std::string_view whole, std::string_view part) {
  return whole.find(part) != std::string_view::npos;
}

inline std::string replace_all(std::string_view whole, std::string_view part, std::string_view with) {
  std::string result;
  for (auto at = whole.find(part); at != std::string_view::npos; at = whole.find(part)) {
    result.append(whole.substr(0, at)).append(with);
    whole.remove_prefix(at + part.size());
  }
  return result.append(whole);
}

/// ASCII letters only.
inline std::string lower(std::string_view string) {
  std::string result(string);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

/// Set only if all of the text is a number that fits.
template <class Integer>
std::optional<Integer> to_number(std::string_view digits, int base = 10) {
  Integer number{};
  const char* const first = digits.data();
  const auto [end, error] = std::from_chars(first, first + digits.size(), number, base);
  if (error != std::errc() || end != first + digits.size()) return std::nullopt;
  return number;
}

inline std::string hexadecimal(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string result;
  for (const char byte : bytes) {
    result += digits[static_cast<unsigned char>(byte) >> 4];
    result += digits[static_cast<unsigned char>(byte) & 15];
  }
  return result;
}

/// As `split`, with the empty pieces too.
inline std::vector<std::string> split_keeping_empty(std::string_view line, char separator) {
  std::vector<std::string> pieces(1);
  for (const char c : line) {
    if (c == separator) pieces.emplace_back();
    if (c != separator) pieces.back() += c;
  }
  return pieces;
}

/// The list has a space on both sides of every word.
inline bool lists_word(std::string_view list, std::string_view word) {
  return contains(list, " " + std::string(word) + " ");
}

}  // namespace paddock::text
