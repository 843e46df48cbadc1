#include "base/failure.hpp"
#include "containment/evidence.hpp"
#include "containment/range_view.hpp"

namespace paddock::containment {

std::vector<Containment> preference() { return {Containment::process_group}; }

Result<Candidate> probe(const Plan& plan) {
  if (plan.capped()) return fail(ErrorCode::cap_unenforceable, "it has no caps");
  return Candidate{plan};
}

void note_slow_refusal(const Plan& /*plan*/) {}

Result<RangeView> RangeView::make(const Candidate& candidate, std::string_view /*token*/,
                                  const Plan& /*previous*/) {
  RangeView view;
  view.plan_ = candidate.plan;
  view.plan_.token = make_token();
  return view;
}

os::ProcessTable RangeView::list() const { return lineage(); }
void RangeView::kill() { kill_lineage(); }

// A process group has no boundary, to be found empty or to be left behind.
void RangeView::kill_within_boundary() const {}
bool RangeView::boundary_is_empty() const { return false; }
void remove_boundary(const Plan& /*plan*/) {}
bool sweep_abandoned() { return false; }

}  // namespace paddock::containment
