#pragma once

// A second net, for a host that starts no children but those that it calls keepers: when a keeper is killed,
// its range falls to the host. The library never does this by itself. Only Linux has the means; elsewhere
// these do nothing.

#include <functional>

#include "os/process/process.hpp"

namespace paddock::containment::orphans {

using IsKeeper = std::function<bool(os::Pid)>;
/// Whether an orphan belongs to a range whose keeper lives.
using IsClaimed = std::function<bool(const os::ProcessEntry&)>;

/// Makes the host a subreaper. False if it cannot be. Call it before any keeper is started.
bool adopt();
bool has_sigchld_handler();
/// Reaps those that have died, and continues keepers that were stopped. It never blocks.
void reap(const IsKeeper& is_keeper);
/// One round of killing those born since `lost_keeper`. False once none is left.
bool kill(const os::ProcessId& lost_keeper, const IsKeeper& is_keeper, const IsClaimed& is_claimed);

}  // namespace paddock::containment::orphans
