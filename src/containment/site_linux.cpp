#include <unistd.h>

#include "base/failure.hpp"
#include "containment/cgroup_tree.hpp"
#include "containment/lineage.hpp"
#include "containment/scope_linux.hpp"
#include "containment/site.hpp"

namespace paddock::containment {
namespace {

Result<Site> probe_cgroup(Plan plan, std::string_view token) {
  const auto own = cgroup::of(os::own_pid());
  if (!own) return fail(own.error());
  if (auto ours = cgroup::check_ours(*own); !ours) return fail(ours.error());
  // Controllers cannot be turned on below a cgroup that has processes of its own.
  if (auto usable = cgroup::check_controllers(plan, *own, "cgroup.subtree_control"); !usable) {
    return fail(usable.error());
  }
  plan.path = (*own + "/").append(cgroup::prefix).append(token);
  return Site{.plan = std::move(plan)};
}

}  // namespace

std::vector<Containment> preference() {
  return {Containment::systemd_scope, Containment::cgroup, Containment::subreaper,
          Containment::process_group};
}

Result<Site> probe(const Plan& plan, std::string_view token) {
  if (plan.kind == Containment::systemd_scope) {
    return scope::prepare(plan, token).map([](Plan&& prepared) { return Site{.plan = std::move(prepared)}; });
  }
  if (plan.kind == Containment::cgroup) return probe_cgroup(plan, token);
  if (plan.capped()) return fail(ErrorCode::cap_unenforceable, "it has no caps");
  return Site{.plan = plan};
}

void note_slow_refusal(const Plan& plan) {
  if (!plan.manager.empty()) scope::suspect_of_hanging(plan.manager);
}

os::ProcessTable list(const Site& site) {
  os::ProcessTable table;
  if (site.plan.kind != Containment::process_group && os::is_alive(site.keeper)) {
    table = os::descendants(site.keeper);
  } else {
    table = lineage(site);
  }
  if (!site.plan.path.empty()) cgroup::add_members(site.plan.path, table);
  std::erase_if(table, [](const os::ProcessEntry& entry) { return entry.zombie; });
  return table;
}

void kill_enclosed(const Site& site) {
  if (!site.plan.path.empty()) cgroup::kill(site.plan.path);
}

void kill(Site& site) {
  kill_lineage(site);
  kill_enclosed(site);
}

bool vacant(const Site& site) { return !site.plan.path.empty() && cgroup::is_empty(site.plan.path); }

void clear_away(const Plan& plan) {
  if (plan.path.empty()) return;
  cgroup::remove(plan.path);
  if (!plan.scope.empty()) scope::remove_if_unmanaged(cgroup::parent(plan.path));
}

}  // namespace paddock::containment
