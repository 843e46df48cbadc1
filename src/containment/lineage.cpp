#include "containment/lineage.hpp"

#include <algorithm>

namespace paddock::containment {

os::ProcessTable lineage(const os::ProcessTable& table, os::Pid group,
                         const std::vector<os::ProcessId>& seen) {
  auto members = os::with_descendants(table, [&](const os::ProcessEntry& entry) {
    return (group != 0 && (entry.group == group || entry.session == group)) ||
           std::ranges::find(seen, entry.id) != seen.end();
  });
  std::erase_if(members, [](const os::ProcessEntry& entry) { return entry.zombie; });
  return members;
}

os::ProcessTable lineage(const Site& site) {
  const os::ProcessTable table = os::process_table();
  const bool pid_reused = std::ranges::any_of(table, [&](const os::ProcessEntry& entry) {
    return entry.id.pid == site.leader.pid && entry.id != site.leader;
  });
  std::vector<os::ProcessId> roots = site.seen;
  roots.insert(roots.end(), {site.leader, site.keeper});
  auto members = lineage(table, site.leader_unreaped && !pid_reused ? site.leader.pid : 0, roots);
  std::erase_if(members, [&](const os::ProcessEntry& entry) { return entry.id == site.keeper; });
  return members;
}

std::vector<os::ProcessId> ids(const os::ProcessTable& table) {
  std::vector<os::ProcessId> result(table.size());
  std::ranges::transform(table, result.begin(), &os::ProcessEntry::id);
  return result;
}

void kill_lineage(Site& site) {
  site.seen = ids(lineage(site));
  for (const auto& member : site.seen) os::send(member, {os::Signal::kill});
}

}  // namespace paddock::containment
