#pragma once

// Which containments this machine offers, as far as the host can tell without starting anything.

#include <paddock/error.hpp>
#include <string>
#include <vector>

#include "containment/plan.hpp"
#include "os/process/process.hpp"

namespace paddock::containment {

/// A plan that has passed the host's checks, and lacks only the names that depend on its keeper.
struct Candidate {
  Plan plan{};
  std::string parent_cgroup{};
  os::Pid manager_pid = 0;
};

/// Those that this system has, strongest first.
std::vector<Containment> preference();

/// Checks cheaply that `plan.kind` can work now. Fails with `containment_unavailable` or `cap_unenforceable`;
/// the keeper may still find that it does not work.
Result<Candidate> probe(const Plan& plan);

/// The keeper has found that the plan does not work, and took long over it. `probe` may then fail for as long
/// as the cause lasts, which spares each later command the same wait.
void note_slow_refusal(const Plan& plan);

}  // namespace paddock::containment
