#include "containment/lineage.hpp"

#include <algorithm>
#include <set>

#include "base/titles.hpp"

namespace paddock::containment {

os::ProcessTable lineage(const os::ProcessTable& table, os::Pid group,
                         const std::vector<os::ProcessId>& seen) {
  return os::with_descendants(table, [&](const os::ProcessEntry& entry) {
    return (group != 0 && (entry.group == group || entry.session == group)) ||
           std::ranges::find(seen, entry.id) != seen.end();
  });
}

std::vector<os::ProcessId> take_inner_ranges(os::ProcessTable& members) {
  const auto is_keeper = [](const os::ProcessEntry& entry) { return entry.name == titles::keeper; };
  const os::ProcessTable inner = os::with_descendants(members, is_keeper);
  std::set<os::Pid> pids;
  for (const os::ProcessEntry& entry : inner) pids.insert(entry.id.pid);
  std::erase_if(members, [&](const os::ProcessEntry& entry) { return pids.contains(entry.id.pid); });
  std::vector<os::ProcessId> outermost;
  for (const os::ProcessEntry& entry : inner) {
    if (is_keeper(entry) && !pids.contains(entry.parent)) outermost.push_back(entry.id);
  }
  return outermost;
}

std::vector<os::ProcessId> ids(const os::ProcessTable& table) {
  std::vector<os::ProcessId> result(table.size());
  std::ranges::transform(table, result.begin(), &os::ProcessEntry::id);
  return result;
}

}  // namespace paddock::containment
