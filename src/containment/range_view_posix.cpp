#include <algorithm>

#include "containment/evidence.hpp"
#include "containment/lineage.hpp"
#include "containment/range_view.hpp"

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

void RangeView::kill_lineage() {
  seen_ = ids(lineage());
  for (const auto& member : seen_) os::send(member, {os::Signal::kill});
}

}  // namespace paddock::containment
