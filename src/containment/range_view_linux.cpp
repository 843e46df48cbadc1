#include "base/failure.hpp"
#include "containment/cgroup_tree.hpp"
#include "containment/evidence.hpp"
#include "containment/lineage.hpp"
#include "containment/range_view.hpp"
#include "containment/scope_linux.hpp"

namespace paddock::containment {
namespace {

Result<Candidate> probe_cgroup(const Plan& plan) {
  auto own = cgroup::of(os::own_pid());
  if (!own) return fail(own.error());
  if (auto ours = cgroup::check_ours(*own); !ours) return fail(ours.error());
  // Controllers cannot be turned on below a cgroup that has processes of its own.
  if (auto usable = cgroup::check_controllers(plan, *own, "cgroup.subtree_control"); !usable) {
    return fail(usable.error());
  }
  return Candidate{.plan = plan, .parent_cgroup = std::move(*own)};
}

}  // namespace

std::vector<Containment> preference() {
  return {Containment::systemd_scope, Containment::cgroup, Containment::subreaper,
          Containment::process_group};
}

Result<Candidate> probe(const Plan& plan) {
  if (plan.kind == Containment::systemd_scope) return scope::probe(plan);
  if (plan.kind == Containment::cgroup) return probe_cgroup(plan);
  if (plan.capped()) return fail(ErrorCode::cap_unenforceable, "it has no caps");
  return Candidate{plan};
}

void note_slow_refusal(const Plan& plan) {
  if (!plan.manager.empty()) scope::suspect_of_hanging(plan.manager);
}

Result<RangeView> RangeView::make(const Candidate& candidate, std::string_view token, const Plan& previous) {
  RangeView view;
  Plan& plan = view.plan_ = candidate.plan;
  const std::string name = std::string(cgroup::prefix).append(token);
  if (plan.kind == Containment::process_group || plan.kind == Containment::subreaper)
    plan.token = make_token();
  if (plan.kind == Containment::cgroup) plan.path = candidate.parent_cgroup + "/" + name;
  if (plan.kind == Containment::systemd_scope) {
    // With the manager's pid in it, since a keeper that has outlived one manager needs a scope of the next.
    plan.scope = name + "-" + std::to_string(candidate.manager_pid) + ".scope";
    if (plan.scope == previous.scope) plan.path = previous.path;
  }
  return view;
}

os::ProcessTable RangeView::list() const {
  const bool keeper_has_all = plan_.kind != Containment::process_group && os::is_alive(keeper_);
  os::ProcessTable table = keeper_has_all ? os::descendants(keeper_) : lineage();
  if (!plan_.path.empty()) cgroup::add_members(plan_.path, table);
  leave_out_spared(table);
  std::erase_if(table, is_gone);
  return table;
}

void RangeView::kill_within_boundary() const {
  if (!plan_.path.empty()) cgroup::kill(plan_.path);
}

void RangeView::kill() {
  kill_lineage();
  kill_within_boundary();
}

bool RangeView::boundary_is_empty() const { return cgroup::is_empty(plan_.path); }

void remove_boundary(const Plan& plan) {
  if (plan.path.empty()) return;
  cgroup::remove(plan.path);
  if (!plan.scope.empty()) scope::remove_if_unmanaged(cgroup::parent(plan.path));
}

}  // namespace paddock::containment
