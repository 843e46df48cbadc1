#include "screen/style.hpp"

#include <array>
#include <optional>

#include "screen/parameters.hpp"

namespace paddock::screen {
namespace {

struct Attribute {
  int set;
  int reset;
};

/// In the order of their bits: bold, faint, italic, blinking, inverse, hidden, struck out, overlined.
constexpr std::array<Attribute, 8> attribute_codes{
    {{1, 22}, {2, 22}, {3, 23}, {5, 25}, {7, 27}, {8, 28}, {9, 29}, {53, 55}}};

constexpr int set_foreground = 38;
constexpr int set_background = 48;
constexpr int set_underline_color = 58;
constexpr int by_index = 5;
constexpr int by_components = 2;

void apply_code(Style& style, int code) {
  if (code == 0) style = {};
  if (code == 4) style.underline = 1;
  if (code == 21) style.underline = 2;
  if (code == 24) style.underline = 0;
  if (code == 39) style.foreground = 0;
  if (code == 49) style.background = 0;
  if (code >= 30 && code <= 37) style.foreground = Style::basic + code - 30;
  if (code >= 40 && code <= 47) style.background = Style::basic + code - 40;
  if (code >= 90 && code <= 97) style.foreground = Style::basic + code - 90 + 8;
  if (code >= 100 && code <= 107) style.background = Style::basic + code - 100 + 8;
  for (std::size_t bit = 0; bit < attribute_codes.size(); ++bit) {
    if (code == attribute_codes[bit].set) style.attributes |= 1U << bit;
    if (code == attribute_codes[bit].reset) style.attributes &= ~(1U << bit);
  }
}

/// The number of parameters after the code at `at` that belong to it.
std::size_t argument_count(const Parameters& parameters, std::size_t at) {
  std::size_t count = 0;
  while (parameters.follows_colon(at + count + 1)) ++count;
  const int code = parameters[at];
  if (count > 0 || (code != set_foreground && code != set_background && code != set_underline_color)) {
    return count;
  }
  if (parameters[at + 1] == by_index) return 2;
  return parameters[at + 1] == by_components ? 4 : 1;
}

std::optional<std::uint32_t> read_color(const Parameters& parameters, std::size_t at, std::size_t arguments) {
  const auto byte = [&](std::size_t index) { return static_cast<std::uint32_t>(parameters[index]) & 0xFFU; };
  if (parameters[at + 1] == by_index && arguments >= 2) return Style::indexed | byte(at + 2);
  if (parameters[at + 1] != by_components || arguments < 4) return std::nullopt;
  const std::size_t red = at + (arguments > 4 ? 3 : 2);  // The standard form names a colour space first.
  return Style::direct | byte(red) << 16 | byte(red + 1) << 8 | byte(red + 2);
}

std::string color_codes(std::uint32_t color, int extended_code) {
  const auto code = [](std::uint32_t number) { return ';' + std::to_string(number); };
  const std::uint32_t low = color & 0xFFU;
  switch (color & ~0xFFFFFFU) {
    case Style::basic: return code(extended_code - 8 + (low < 8 ? low : low - 8 + 60));
    case Style::indexed: return code(extended_code) + code(by_index) + code(low);
    case Style::direct:
      return code(extended_code) + code(by_components) + code(color >> 16 & 0xFFU) +
             code(color >> 8 & 0xFFU) + code(low);
    default: return {};
  }
}

}  // namespace

bool Style::is_inverse() const {
  constexpr std::size_t bit = 4;
  static_assert(attribute_codes[bit].set == 7);
  return (attributes >> bit & 1U) != 0;
}

void Style::apply(const Parameters& parameters) {
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    const int code = parameters[at];
    const std::size_t arguments = argument_count(parameters, at);
    if (code == set_foreground) {
      if (const auto color = read_color(parameters, at, arguments)) foreground = *color;
    } else if (code == set_background) {
      if (const auto color = read_color(parameters, at, arguments)) background = *color;
    } else if (code == 4 && arguments > 0) {
      underline = parameters[at + 1] <= 5 ? parameters[at + 1] : 1;
    } else {
      apply_code(*this, code);
    }
    at += arguments;
  }
}

std::string Style::sequence() const {
  std::string codes = "\x1b[0";
  for (std::size_t bit = 0; bit < attribute_codes.size(); ++bit) {
    if ((attributes >> bit & 1U) != 0) codes += ';' + std::to_string(attribute_codes[bit].set);
  }
  if (underline == 1) codes += ";4";
  if (underline > 1) codes += ";4:" + std::to_string(static_cast<int>(underline));
  return codes + color_codes(foreground, set_foreground) + color_codes(background, set_background) + 'm';
}

}  // namespace paddock::screen
