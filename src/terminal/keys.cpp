#include "terminal/keys.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/failure.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::terminal {
namespace {

enum Modifier : unsigned { shift = 1, alt = 2, control = 4 };

using Spelling = std::pair<std::string_view, std::string_view>;

constexpr auto modifiers = std::to_array<std::pair<std::string_view, Modifier>>({{"c", control},
                                                                                 {"ctrl", control},
                                                                                 {"m", alt},
                                                                                 {"alt", alt},
                                                                                 {"meta", alt},
                                                                                 {"s", shift},
                                                                                 {"shift", shift}});
constexpr auto characters = std::to_array<Spelling>({{"enter", "\r"},
                                                     {"return", "\r"},
                                                     {"tab", "\t"},
                                                     {"escape", "\x1b"},
                                                     {"esc", "\x1b"},
                                                     {"space", " "},
                                                     {"backspace", "\x7f"},
                                                     {"bspace", "\x7f"},
                                                     {"btab", "\x1b[Z"}});
constexpr auto cursor_keys = std::to_array<Spelling>(
    {{"up", "A"}, {"down", "B"}, {"right", "C"}, {"left", "D"}, {"home", "H"}, {"end", "F"}});
constexpr auto first_function_keys =
    std::to_array<Spelling>({{"f1", "P"}, {"f2", "Q"}, {"f3", "R"}, {"f4", "S"}});
constexpr auto numbered_keys = std::to_array<Spelling>({{"insert", "2"},
                                                        {"delete", "3"},
                                                        {"pageup", "5"},
                                                        {"pagedown", "6"},
                                                        {"f5", "15"},
                                                        {"f6", "17"},
                                                        {"f7", "18"},
                                                        {"f8", "19"},
                                                        {"f9", "20"},
                                                        {"f10", "21"},
                                                        {"f11", "23"},
                                                        {"f12", "24"}});

template <class Table>
auto look_up(const Table& table, std::string_view name) {
  const auto found = std::ranges::find(table, text::lower(name), [](const auto& row) { return row.first; });
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::string> sequence_key(std::string_view name, unsigned held, bool application_cursor_keys) {
  const std::string suffix = held == 0 ? "" : ";" + std::to_string(held + 1);
  if (const auto number = look_up(numbered_keys, name)) return "\x1b[" + std::string(*number) + suffix + "~";
  const auto arrow = look_up(cursor_keys, name);
  const auto letter = arrow ? arrow : look_up(first_function_keys, name);
  if (!letter) return std::nullopt;
  if (held != 0) return "\x1b[1" + suffix + std::string(*letter);
  return (arrow && !application_cursor_keys ? "\x1b[" : "\x1bO") + std::string(*letter);
}

std::optional<std::string> character_key(std::string_view name, unsigned held) {
  std::string bytes(look_up(characters, name).value_or(name));
  if (bytes == name && (name.empty() || text::decode(name).size != name.size())) return std::nullopt;
  const auto capital = static_cast<char>(std::toupper(static_cast<unsigned char>(bytes[0])));
  if ((held & shift) != 0) bytes = bytes == "\t" ? "\x1b[Z" : capital + bytes.substr(1);
  if ((held & control) != 0) {
    if (capital != ' ' && (capital < '?' || capital > '_')) return std::nullopt;
    bytes.assign(1, capital == '?' ? '\x7f' : static_cast<char>(capital & 0x1F));
  }
  return (held & alt) != 0 ? "\x1b" + bytes : bytes;
}

}  // namespace

Result<std::string> key_bytes(std::string_view key, bool application_cursor_keys) {
  std::string_view name = key;
  unsigned held = 0;
  for (auto end = name.find_first_of("-+"); end != std::string_view::npos; end = name.find_first_of("-+")) {
    const auto modifier = look_up(modifiers, name.substr(0, end));
    if (!modifier) break;
    held |= *modifier;
    name.remove_prefix(end + 1);
  }
  if (auto bytes = sequence_key(name, held, application_cursor_keys)) return *bytes;
  if (auto bytes = character_key(name, held)) return *bytes;
  return fail(
      ErrorCode::invalid_argument,
      "unknown key '" + text::one_line(key) +
          "'. A key is one character, or Enter, Tab, Escape, Space, Backspace, Up, Down, Left, "
          "Right, Home, End, PageUp, PageDown, Insert, Delete or F1 to F12, after any of C-, M- and S-");
}

std::string pasted(std::string_view text) {
  constexpr std::string_view end = "\x1b[201~";
  return "\x1b[200~" + text::replace_all(typed(text), end, "^[[201~") + std::string(end);
}

std::string typed(std::string_view text) {
  return text::replace_all(text::replace_all(text, "\r\n", "\r"), "\n", "\r");
}

}  // namespace paddock::terminal
