#pragma once

// A second net, for a host that has no children but keepers: when a keeper is killed, its range falls to the
// host. The library never does this by itself. Only Linux has the means; elsewhere these do nothing.

#include <functional>

#include "os/process/process.hpp"

namespace paddock::containment::orphans {

using IsKeeper = std::function<bool(os::Pid)>;
/// Whether an orphan belongs to a range whose keeper lives.
using IsClaimed = std::function<bool(const os::ProcessEntry&)>;

/// False if the host cannot, or already has children whose orphans would be taken for ours.
bool adopt();
/// Reaps those that have died, and continues keepers that were stopped.
void reap(const IsKeeper& is_keeper);
/// One round of killing those born since `lost_keeper`. False once none is left.
bool kill(const os::ProcessId& lost_keeper, const IsKeeper& is_keeper, const IsClaimed& is_claimed);

}  // namespace paddock::containment::orphans
