#include "containment/lineage.hpp"

#include <algorithm>

namespace paddock::containment {

os::ProcessTable lineage(const os::ProcessTable& table, os::Pid group,
                         const std::vector<os::ProcessId>& seen) {
  return os::with_descendants(table, [&](const os::ProcessEntry& entry) {
    return (group != 0 && (entry.group == group || entry.session == group)) ||
           std::ranges::find(seen, entry.id) != seen.end();
  });
}

std::vector<os::ProcessId> ids(const os::ProcessTable& table) {
  std::vector<os::ProcessId> result(table.size());
  std::ranges::transform(table, result.begin(), &os::ProcessEntry::id);
  return result;
}

}  // namespace paddock::containment
