#include "base/failure.hpp"
#include "containment/job_windows.hpp"
#include "containment/lineage.hpp"
#include "containment/range_view.hpp"
#include "os/host/host.hpp"
#include "os/system/windows.hpp"

namespace paddock::containment {

std::vector<Containment> preference() { return {Containment::job_object, Containment::process_group}; }

Result<Candidate> probe(const Plan& plan) {
  if (plan.capped() && plan.kind != Containment::job_object)
    return fail(ErrorCode::cap_unenforceable, "it has no caps");
  return Candidate{plan};
}

void note_slow_refusal(const Plan& /*plan*/) {}

Result<RangeView> RangeView::make(const Candidate& candidate, std::string_view /*token*/,
                                  const Plan& /*previous*/) {
  RangeView view;
  view.plan_ = candidate.plan;
  if (view.plan_.kind != Containment::job_object) return view;
  view.plan_.path = "paddock-" + os::random_token();  // An idle keeper still holds its last job.
  auto job = job::create(view.plan_.path);
  if (!job) return fail(job.error());
  view.job_ = std::make_shared<os::Handle>(std::move(*job));
  return view;
}

void RangeView::find_boundary() {
  if (plan_.kind != Containment::job_object) return;
  if (auto job = job::open(plan_.path)) job_ = std::make_shared<os::Handle>(std::move(*job));
}

os::ProcessTable RangeView::list() const {
  if (!job_) {
    // Not from the keeper down, since its other children are the hosts of its consoles.
    std::vector<os::ProcessId> roots = seen_;
    roots.push_back(leader_);
    os::ProcessTable tree = containment::lineage(os::process_table(), 0, roots);
    std::erase_if(tree, is_gone);
    return tree;
  }
  os::ProcessTable table;
  for (const auto& member : job::members(*job_)) {
    auto entry = os::inspect(member.process).value_or(os::ProcessEntry{.id = {member.pid, 0}});
    if (!entry.zombie) table.push_back(std::move(entry));
  }
  return table;
}

void RangeView::kill_within_boundary() const {
  if (job_) job::kill(*job_);
}

void RangeView::kill() {
  seen_ = ids(list());
  if (job_) return kill_within_boundary();
  for (const auto& member : seen_) os::send(member, {os::Signal::kill});
}

bool RangeView::boundary_is_empty() const {
  const auto account = job_ ? job::account(*job_) : std::nullopt;
  return account && account->active_processes == 0;
}

// A job goes with its last handle.
void remove_boundary(const Plan& /*plan*/) {}
bool sweep_abandoned() { return false; }

}  // namespace paddock::containment
