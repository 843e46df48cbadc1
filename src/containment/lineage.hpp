#pragma once

#include <vector>

#include "containment/site.hpp"

namespace paddock::containment {

/// The living members of a range, as far as the process table shows them: the group and session with the
/// id `group` (0 for none), those `seen` before, and all below these.
os::ProcessTable lineage(const os::ProcessTable& table, os::Pid group,
                         const std::vector<os::ProcessId>& seen);
/// The same, from all that a host knows.
os::ProcessTable lineage(const Site& site);

/// Kills that lineage, and remembers it, since the dead no longer tie their children to the range.
void kill_lineage(Site& site);

std::vector<os::ProcessId> ids(const os::ProcessTable& table);

}  // namespace paddock::containment
