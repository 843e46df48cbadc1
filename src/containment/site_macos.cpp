#include "base/failure.hpp"
#include "containment/lineage.hpp"
#include "containment/site.hpp"

namespace paddock::containment {

std::vector<Containment> preference() { return {Containment::process_group}; }

Result<Site> probe(const Plan& plan, std::string_view /*token*/) {
  if (plan.capped()) return fail(ErrorCode::cap_unenforceable, "it has no caps");
  return Site{.plan = plan};
}

void note_slow_refusal(const Plan& /*plan*/) {}

os::ProcessTable list(const Site& site) { return lineage(site); }
void kill(Site& site) { kill_lineage(site); }

// A process group has no place of its own, to be found empty or to be left behind.
void kill_enclosed(const Site& /*site*/) {}
bool vacant(const Site& /*site*/) { return false; }
void clear_away(const Plan& /*plan*/) {}
void sweep_abandoned() {}

}  // namespace paddock::containment
