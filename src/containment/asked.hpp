#pragma once

#include "os/process/process.hpp"
#include "os/system/clock.hpp"

namespace paddock::containment {

/// Sees to it that each process is asked to end only once. Many take a second request as an order to drop
/// their clean-up.
class Asked {
 public:
  using Filter = std::function<bool(const os::ProcessEntry&)>;
  /// Someone else has asked these. After that time they count as having declined, and may be asked again.
  void note(const os::ProcessTable& members, const Filter& is_asked, Duration good_for);
  [[nodiscard]] bool any() const { return os::Clock::now() < until_; }

  /// Has the keepers of inner ranges ask their own, and removes all that need no request of ours. If there
  /// were any, it answers true, and no request may go to a whole group.
  bool pass_over(os::ProcessTable& members) const;

 private:
  std::vector<os::ProcessId> processes_;
  os::Clock::time_point until_{};
};

}  // namespace paddock::containment
