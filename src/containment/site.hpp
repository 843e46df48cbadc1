#pragma once

// The host's side of containment: choosing one, looking inside, and clearing up when a keeper cannot.

#include <paddock/error.hpp>
#include <string_view>
#include <vector>

#include "containment/plan.hpp"
#include "os/process/process.hpp"

namespace paddock::containment {

/// All that the host knows of where a range's processes are.
struct Site {
  Plan plan{};
  os::Handle job{};  ///< Windows only.
  os::ProcessId keeper{};
  os::ProcessId leader{};
  /// Whether the leader's pid is sure to name its group and session, and nobody else's.
  bool leader_unreaped = false;
  std::vector<os::ProcessId> seen{};
};

/// Those that this system has, strongest first.
std::vector<Containment> preference();

/// Checks cheaply that `plan.kind` can work now, and names the place. `token` is unique to the keeper.
/// Fails with `containment_unavailable` or `cap_unenforceable`; the keeper may still find that it does not
/// work.
Result<Site> probe(const Plan& plan, std::string_view token);

/// The keeper has found that the plan does not work, and took long over it. `probe` may then fail for as long
/// as the cause lasts, which spares each later command the same wait.
void note_slow_refusal(const Plan& plan);

/// One snapshot of the range, without zombies.
os::ProcessTable list(const Site& site);

/// Kills all in the cgroup or job, if there is one. It reads no process table.
void kill_enclosed(const Site& site);
/// One round of killing all that can be identified.
void kill(Site& site);
/// Whether the cgroup or job is known to be empty. Always false for the other containments.
bool vacant(const Site& site);
/// Removes what a dead keeper left at the plan's place.
void clear_away(const Plan& plan);

/// Empties and removes the cgroups of ranges whose keeper is dead.
void sweep_abandoned();

}  // namespace paddock::containment
