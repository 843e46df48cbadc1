#include "screen/replies.hpp"

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>

namespace paddock::screen {
namespace {

using std::to_string;

constexpr int palette_query = 4;
constexpr int foreground_query = 10;
constexpr int background_query = 11;
constexpr int cursor_color_query = 12;
constexpr int palette_size = 256;

/// xterm's: 16 named colours, a cube of 6 by 6 by 6, and 24 greys.
std::uint32_t palette_color(int index) {
  constexpr std::array<std::uint32_t, 16> named{0x000000, 0xCD0000, 0x00CD00, 0xCDCD00, 0x0000EE, 0xCD00CD,
                                                0x00CDCD, 0xE5E5E5, 0x7F7F7F, 0xFF0000, 0x00FF00, 0xFFFF00,
                                                0x5C5CFF, 0xFF00FF, 0x00FFFF, 0xFFFFFF};
  if (index < 16) return named[index];
  if (index >= 232) return 0x010101U * (8 + 10 * (index - 232));
  const auto level = [](int step) { return step == 0 ? 0U : 55U + 40U * step; };
  const int cube = index - 16;
  return level(cube / 36) << 16 | level(cube / 6 % 6) << 8 | level(cube % 6);
}

/// `rgb:cdcd/0000/0000`
std::string color_name(std::uint32_t color) {
  constexpr std::string_view digits = "0123456789abcdef";
  const auto part = [&](int shift) {
    const std::string byte{digits[color >> (shift + 4) & 0xFU], digits[color >> shift & 0xFU]};
    return byte + byte;
  };
  return "rgb:" + part(16) + '/' + part(8) + '/' + part(0);
}

std::string_view take_field(std::string_view& fields) {
  const std::string_view field = fields.substr(0, fields.find(';'));
  fields.remove_prefix(std::min(field.size() + 1, fields.size()));
  return field;
}

std::optional<int> take_number(std::string_view& fields) {
  const std::string_view field = take_field(fields);
  int number = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), number);
  if (error != std::errc{} || end != field.data() + field.size() || number < 0) return std::nullopt;
  return number;
}

std::optional<bool> mode_state(const Display& display, bool is_private, int number) {
  if (!is_private) {
    if (number == 4) return display.modes().insert;
    if (number == 20) return display.modes().newline;
    return std::nullopt;
  }
  if (number == 6) return display.cursor().origin_mode;
  if (number == 47 || number == 1047 || number == 1049) return display.on_alternate();
  if (const auto mode = Modes::find(number)) return display.modes()[*mode];
  return std::nullopt;
}

/// The answer after its CSI, or nothing.
std::string report(const ControlSequence& query, const Display& display) {
  const int subject = query.parameters[0];
  const bool is_private = query.marker == '?';
  const std::string marker = is_private ? "?" : "";
  if (query.marker == '>' && query.intermediate == 0 && query.final == 'c' && subject == 0) return ">1;10;0c";
  if (query.marker != 0 && !is_private) return {};
  if (query.intermediate == '$' && query.final == 'p') {
    const std::optional<bool> state = mode_state(display, is_private, subject);
    return marker + to_string(subject) + (!state ? ";0" : *state ? ";1" : ";2") + "$y";
  }
  if (query.intermediate != 0) return {};
  if (query.final == 'n' && subject == 6) {
    return marker + to_string(display.address().row + 1) + ';' + to_string(display.address().col + 1) + 'R';
  }
  if (is_private) return {};
  if (query.final == 'n' && subject == 5) return "0n";
  if (query.final == 'c' && subject == 0) return "?62;22c";  // A VT220 with colour.
  if (query.final == 't' && (subject == 18 || subject == 19)) {
    return to_string(subject - 10) + ';' + to_string(display.size().rows) + ';' +
           to_string(display.size().cols) + 't';
  }
  return {};
}

}  // namespace

void Replies::answer(const ControlSequence& query, const Display& display) {
  if (const std::string reply = report(query, display); !reply.empty()) add("\x1b[" + reply);
}

void Replies::answer_command(std::string_view command, std::string_view terminator) {
  const auto add_color = [&](const std::string& subject, int index) {
    add("\x1b]" + subject + ';' + color_name(palette_color(index)) + std::string(terminator));
  };
  const int first = take_number(command).value_or(0);
  while (first == palette_query && !command.empty()) {
    const int index = take_number(command).value_or(palette_size);
    if (take_field(command) == "?" && index < palette_size) add_color("4;" + to_string(index), index);
  }
  // Each further field is about the next of these colours.
  for (int subject = first; subject >= foreground_query && subject <= cursor_color_query; ++subject) {
    constexpr int black = 0;
    constexpr int light_grey = 7;
    if (take_field(command) == "?")
      add_color(to_string(subject), subject == background_query ? black : light_grey);
  }
}

void Replies::add(std::string_view reply) {
  if (pending_.size() + reply.size() <= max_bytes) pending_ += reply;
}

}  // namespace paddock::screen
