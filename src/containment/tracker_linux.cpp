#include "base/failure.hpp"
#include "containment/cgroup.hpp"
#include "containment/process_group.hpp"
#include "containment/scope_linux.hpp"

namespace paddock::containment {

Result<std::unique_ptr<Tracker>> make_tracker(const Plan& plan) {
  if (plan.kind == Containment::process_group) {
    std::ignore = SubreaperTracker::enable(false);  // It can fail only where it was never on.
    return std::make_unique<ProcessGroupTracker>(plan);
  }
  if (auto enabled = SubreaperTracker::enable(true); !enabled) return fail(enabled.error());
  if (plan.kind == Containment::subreaper) return std::make_unique<SubreaperTracker>();
  if (plan.kind == Containment::cgroup) return CgroupTracker::make(plan);
  return scope::enter(plan).and_then(CgroupTracker::make);
}

}  // namespace paddock::containment
