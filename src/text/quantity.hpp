#pragma once

#include <cstdint>
#include <optional>
#include <paddock/command.hpp>
#include <string>
#include <string_view>

namespace paddock::text {

/// Far enough from overflow to be added to.
inline constexpr Duration forever = std::chrono::hours(24 * 365 * 100);

/// `500ms`, `1.5s`, `2m`, `1h`, `1d`, `inf`, or bare seconds.
std::optional<Duration> parse_duration(std::string_view words);
/// `512M`, `1.5G`, `64KiB`, or bare bytes. Units are powers of 1024.
std::optional<std::uint64_t> parse_size(std::string_view words);

/// `250ms`, `4.2s`, `3m07s`, `2h05m`
std::string show_duration(Duration duration);
/// `512K`, `1.5G`
std::string show_size(std::uint64_t bytes);

}  // namespace paddock::text
