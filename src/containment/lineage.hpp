#pragma once

#include <vector>

#include "os/process/process.hpp"

namespace paddock::containment {

/// The members of a range, zombies too, as far as the process table shows them: the group and session with
/// the id `group` (0 for none), those `seen` before, and all below these.
os::ProcessTable lineage(const os::ProcessTable& table, os::Pid group,
                         const std::vector<os::ProcessId>& seen);

/// Whether it is dead, and no debugger keeps it from being reaped.
inline bool is_gone(const os::ProcessEntry& entry) {
  return entry.zombie && os::tracer_of(entry.id.pid) == 0;
}

/// Removes the keepers of inner ranges and all below them, and answers with the outermost of those keepers.
std::vector<os::ProcessId> take_inner_ranges(os::ProcessTable& members);

std::vector<os::ProcessId> ids(const os::ProcessTable& table);

}  // namespace paddock::containment
