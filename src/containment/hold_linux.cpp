#include "base/failure.hpp"
#include "containment/cgroup.hpp"
#include "containment/process_group.hpp"
#include "containment/scope_linux.hpp"

namespace paddock::containment {

Result<std::unique_ptr<Hold>> make_hold(const Plan& plan) {
  if (plan.kind == Containment::process_group) {
    std::ignore = SubreaperHold::enable(false);  // It can fail only where it was never on.
    return std::make_unique<ProcessGroupHold>();
  }
  if (auto enabled = SubreaperHold::enable(true); !enabled) return fail(enabled.error());
  if (plan.kind == Containment::subreaper) return std::make_unique<SubreaperHold>();
  if (plan.kind == Containment::cgroup) return CgroupHold::make(plan);
  return scope::enter(plan).and_then(CgroupHold::make);
}

}  // namespace paddock::containment
