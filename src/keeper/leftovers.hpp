#pragma once

// The one rule for what a command leaves running. The order gives its terms, and the keeper carries it out.

#include <optional>

#include "containment/range_view.hpp"
#include "wire/wire.hpp"

namespace paddock::keeper {

/// Tells when those that have outlived the command count as leftovers.
class LeftoverClock {
 public:
  LeftoverClock() = default;
  explicit LeftoverClock(wire::LeftoverRule rule) : rule_(rule) {}

  [[nodiscard]] wire::LeftoverRule::Fate fate() const { return rule_.fate; }
  void on_exit();
  /// One that has been held up by a slow reader gets its time anew, within a bound.
  void on_output_held(bool held);
  [[nodiscard]] std::optional<Duration> due_in() const;
  /// True once, when the time has come.
  bool strikes();

 private:
  wire::LeftoverRule rule_;
  std::optional<os::Clock::time_point> due_at_;
  os::Clock::time_point latest_;
};

/// With their command lines, unless reading those takes long.
std::vector<Process> name_leftovers(const containment::RangeView& range);

}  // namespace paddock::keeper
