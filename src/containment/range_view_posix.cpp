#include <algorithm>

#include "containment/evidence.hpp"
#include "containment/lineage.hpp"
#include "containment/range_view.hpp"
#include "os/process/signal_posix.hpp"

namespace paddock::containment {

os::ProcessTable RangeView::lineage() const {
  os::Snapshot snapshot = os::take_snapshot(leader_.pid);
  const bool pid_reused = std::ranges::any_of(snapshot.table, [&](const os::ProcessEntry& entry) {
    return entry.id.pid == leader_.pid && entry.id != leader_;
  });
  const os::Pid group = leader_unreaped_ && !pid_reused ? leader_.pid : 0;
  std::vector<os::ProcessId> roots = seen_;
  roots.insert(roots.end(), {leader_, keeper_});
  auto members = plan_.token == 0
                     ? containment::lineage(snapshot.table, group, roots)
                     : Evidence(keeper_, plan_.token).members_in(std::move(snapshot), group, roots).table;
  std::erase_if(members,
                [&](const os::ProcessEntry& entry) { return entry.id == keeper_ || is_gone(entry); });
  leave_out_spared(members);
  return members;
}

// A cgroup is reached by its path.
void RangeView::find_boundary() {}

void RangeView::kill_lineage() {
  seen_ = ids(lineage());
  // It reaches those too that fork and exit faster than a snapshot is taken, even after the leader's end.
  const auto holder = os::inspect(leader_.pid);
  if (plan_.kind == Containment::process_group && spared_.empty() &&
      (holder ? holder->id == leader_ : leader_unreaped_))
    os::send_to_group(leader_.pid, {os::Signal::kill});
  for (const auto& member : seen_) os::send(member, {os::Signal::kill});
}

}  // namespace paddock::containment
