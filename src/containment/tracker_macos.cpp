#include "containment/process_group.hpp"

namespace paddock::containment {

Result<std::unique_ptr<Tracker>> make_tracker(const Plan& plan) {
  return std::make_unique<ProcessGroupTracker>(plan);
}

}  // namespace paddock::containment
