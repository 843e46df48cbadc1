#include "base/failure.hpp"
#include "containment/job_windows.hpp"
#include "containment/lineage.hpp"
#include "containment/site.hpp"
#include "os/host/host.hpp"
#include "os/system/windows.hpp"

namespace paddock::containment {
namespace {

/// Not from the keeper down, since its other children are the hosts of its consoles.
os::ProcessTable parent_tree(const Site& site) {
  std::vector<os::ProcessId> roots = site.seen;
  roots.push_back(site.leader);
  return lineage(os::process_table(), 0, roots);
}

}  // namespace

std::vector<Containment> preference() { return {Containment::job_object, Containment::process_group}; }

Result<Site> probe(const Plan& plan, std::string_view /*token*/) {
  // A job's memory limit fails allocations, where a cap must stop the range.
  if (plan.capped()) return fail(ErrorCode::cap_unenforceable, "Paddock sets no caps on Windows");
  Site site{.plan = plan};
  if (plan.kind != Containment::job_object) return site;
  site.plan.path = "paddock-" + os::random_token();  // An idle keeper still holds its last job.
  auto job = job::create(site.plan.path);
  if (!job) return fail(job.error());
  site.job = std::move(*job);
  return site;
}

void note_slow_refusal(const Plan& /*plan*/) {}

os::ProcessTable list(const Site& site) {
  if (!site.job) return parent_tree(site);
  os::ProcessTable table;
  for (const auto& member : job::members(site.job)) {
    auto entry = os::inspect(member.process).value_or(os::ProcessEntry{.id = {member.pid, 0}});
    if (!entry.zombie) table.push_back(std::move(entry));
  }
  return table;
}

void kill_enclosed(const Site& site) {
  if (site.job) job::kill(site.job);
}

void kill(Site& site) {
  site.seen = ids(list(site));
  if (site.job) return kill_enclosed(site);
  for (const auto& member : site.seen) os::send(member, {os::Signal::kill});
}

bool vacant(const Site& site) {
  const auto account = site.job ? job::account(site.job) : std::nullopt;
  return account && account->active_processes == 0;
}

// A job goes with its last handle.
void clear_away(const Plan& /*plan*/) {}
void sweep_abandoned() {}

}  // namespace paddock::containment
