#pragma once

// A subreaper's own children. They keep their pids until it reaps them, so it can signal them by number.

#include <functional>

#include "os/process/process.hpp"

namespace paddock::containment {

bool is_child(os::Pid pid);

/// The child's group, if all of that descends from us; else 0. That holds in any session but our own, which
/// a range may share with its caller.
os::Pid group_within_range(os::Pid child);

void kill_child(os::Pid child);

/// A chain in which each process forks and exits outruns any snapshot. Its living link has one of the newest
/// pids, though, and is our child, and trying those takes less time than its next fork.
void kill_newest_children(const std::function<bool(os::Pid)>& is_target);

}  // namespace paddock::containment
