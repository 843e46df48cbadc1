#pragma once

// Ranges under the user's systemd. A scope costs some 10 ms and a cgroup almost nothing, so each keeper gets
// one delegated scope for its life, and makes its ranges' cgroups inside.

#include <optional>
#include <paddock/error.hpp>
#include <string>

#include "containment/probe.hpp"

namespace paddock::containment::scope {

/// In the host, for each command: checks that a manager is there, without waking it.
Result<Candidate> probe(Plan plan);
/// The cgroup that the manager keeps its units in.
std::optional<std::string> managers_tree();

/// In the keeper: has it moved into the plan's scope, unless it is there, and fills in the range's path.
/// The manager's word is checked against the kernel's.
Result<Plan> enter(Plan plan);

/// Makes `probe` fail until the manager on that socket shows life.
void suspect_of_hanging(const std::string& socket);

/// A manager removes its scopes as they become empty. This removes an empty one whose manager has died.
void remove_if_unmanaged(const std::string& folder);

}  // namespace paddock::containment::scope
