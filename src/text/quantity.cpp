#include "text/quantity.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "text/strings.hpp"

namespace paddock::text {
namespace {

using Units = std::initializer_list<std::pair<std::string_view, double>>;

std::optional<std::int64_t> parse_quantity(std::string_view words, Units units) {
  const std::string number(words.substr(0, words.find_first_not_of("0123456789.")));
  std::string unit(trim(words.substr(number.size())));
  std::ranges::transform(unit, unit.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const auto* const known = std::ranges::find(units, unit, [](const auto& entry) { return entry.first; });
  char* end = nullptr;
  const double count = std::strtod(number.c_str(), &end);
  if (known == units.end() || number.empty() || *end != '\0') return std::nullopt;
  const double total = count * known->second;
  if (total > 1e17) return std::nullopt;
  // By hand, since `llround` alone would have each start load the maths library.
  const auto rounded = static_cast<std::int64_t>(total + 0.5);  // NOLINT(bugprone-incorrect-roundings)
  return std::max<std::int64_t>(rounded, total > 0 ? 1 : 0);
}

std::string with_tenths(std::uint64_t tenths) {
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10);
}

std::string two_digits(std::int64_t number) { return (number < 10 ? "0" : "") + std::to_string(number); }

}  // namespace

std::optional<Duration> parse_duration(std::string_view words) {
  if (lower(words) == "inf" || lower(words) == "infinity") return forever;
  const auto count =
      parse_quantity(words, {{"ms", 1}, {"", 1e3}, {"s", 1e3}, {"m", 6e4}, {"h", 36e5}, {"d", 864e5}});
  return count ? std::optional(Duration(*count)) : std::nullopt;
}

std::optional<std::uint64_t> parse_size(std::string_view words) {
  for (const std::string_view suffix : {"iB", "ib", "B", "b"}) {
    if (!words.ends_with(suffix)) continue;
    words.remove_suffix(suffix.size());
    break;
  }
  return parse_quantity(words, {{"", 1}, {"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}, {"t", 0x1p40}});
}

std::string show_duration(Duration duration) {
  const std::int64_t milliseconds = duration.count();
  const std::int64_t seconds = milliseconds / 1000;
  if (seconds < 1) return std::to_string(milliseconds) + "ms";
  if (seconds < 60) return with_tenths(static_cast<std::uint64_t>(milliseconds / 100)) + "s";
  if (seconds < 3600) return std::to_string(seconds / 60) + "m" + two_digits(seconds % 60) + "s";
  return std::to_string(seconds / 3600) + "h" + two_digits(seconds / 60 % 60) + "m";
}

std::string show_size(std::uint64_t bytes) {
  if (bytes < 1U << 20) return std::to_string(bytes >> 10) + "K";
  if (bytes < 1U << 30) return with_tenths(bytes * 10 >> 20) + "M";
  return with_tenths(bytes * 10 >> 30) + "G";
}

}  // namespace paddock::text
