#pragma once

#include <algorithm>
#include <chrono>
#include <paddock/command.hpp>

namespace paddock::os {

/// All processes of a machine share it, so a host and its keeper can name a moment to each other.
using Clock = std::chrono::steady_clock;

inline Duration since(Clock::time_point start) {
  return std::chrono::duration_cast<Duration>(Clock::now() - start);
}

/// Rounded up, so that a sleep of this length reaches it. 0 once it has passed.
inline Duration until(Clock::time_point moment) {
  return std::max(std::chrono::ceil<Duration>(moment - Clock::now()), Duration(0));
}

/// A delay that would overflow the clock counts as a hundred years.
inline Clock::time_point from_now(Duration delay) {
  return Clock::now() + std::clamp<Duration>(delay, {}, std::chrono::hours(24 * 365 * 100));
}

}  // namespace paddock::os
