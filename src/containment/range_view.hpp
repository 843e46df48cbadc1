#pragma once

#include <memory>
#include <paddock/error.hpp>
#include <string_view>
#include <vector>

#include "containment/probe.hpp"
#include "os/process/process.hpp"

namespace paddock::containment {

/// All that the host knows of where a range's processes are: enough to list them, and to kill them when the
/// keeper cannot. It hides which containment holds them. A copy can be used without the runtime's lock.
class RangeView {
 public:
  /// Names the cgroup, scope or job. `token` is unique to the keeper, and `previous` is the plan that it last
  /// served.
  static Result<RangeView> make(const Candidate& candidate, std::string_view token, const Plan& previous);

  /// For a program that is not the range's host.
  static RangeView recall(Plan plan, const os::ProcessId& keeper, const os::ProcessId& leader);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] os::ProcessId keeper() const { return keeper_; }
  /// Its pid is 0 for as long as the program cannot have run.
  [[nodiscard]] os::ProcessId leader() const { return leader_; }
  [[nodiscard]] const std::vector<os::ProcessId>& seen() const { return seen_; }

  /// False if a keeper that went on from `previous` to this would leave a scope behind, which only its end
  /// clears away.
  [[nodiscard]] bool replaces_cleanly(const Plan& previous) const {
    return previous.scope.empty() || previous.scope == plan_.scope;
  }

  // What the keeper reports.
  void set_keeper(const os::ProcessId& keeper) { keeper_ = keeper; }
  void set_path(std::string path) { plan_.path = std::move(path); }
  void set_leader(os::Pid pid);
  void set_seen(std::vector<os::ProcessId> seen) { seen_ = std::move(seen); }
  void set_spared(std::vector<os::ProcessId> spared) { spared_ = std::move(spared); }
  void on_leader_exited();
  /// For a range without a keeper, whose leader's number is its own only while its group or session has
  /// members. Call it with each `list`, and more often than a pid can come round.
  void recheck_group(const os::ProcessTable& members);

  /// One snapshot. A dead process counts only while a debugger keeps it from being reaped. It may block.
  [[nodiscard]] os::ProcessTable list() const;
  /// Whether an orphan that has fallen to the host is this range's, as under `process-group` it can be.
  [[nodiscard]] bool claims(const os::ProcessEntry& orphan) const;

  /// Kills all in the cgroup or job, if there is one. It reads no process table.
  void kill_within_boundary() const;
  /// One round of killing all that can be identified. It may block.
  void kill();
  /// The same, once the keeper is dead. True if anything may remain that a further round could end.
  bool kill_without_keeper();
  /// What it proves that nothing remains, once the keeper is dead. Nothing if no boundary is left to ask.
  [[nodiscard]] std::optional<Proof> proof_without_keeper() const;
  /// The range has ended, and only its leader's id is still of use.
  void release();

 private:
  /// POSIX: the group, the keeper's descendants, those seen before and those that carry the plan's token.
  [[nodiscard]] os::ProcessTable lineage() const;
  /// Kills that lineage, and remembers it, since the dead no longer tie their children to the range.
  void kill_lineage();
  /// Windows: opens the job that the plan names.
  void find_boundary();
  void leave_out_spared(os::ProcessTable& members) const;
  /// False if it cannot be read.
  [[nodiscard]] bool boundary_is_empty() const;

  Plan plan_;
  std::shared_ptr<os::Handle> job_;  ///< Windows only.
  os::ProcessId keeper_;
  os::ProcessId leader_;
  /// Whether the leader's pid is sure to name its group and session, and nobody else's.
  bool leader_unreaped_ = false;
  std::vector<os::ProcessId> seen_;
  std::vector<os::ProcessId> spared_;
};

/// By the names that the kernel has for them.
std::vector<Process> outline(const os::ProcessTable& members);
/// By their command lines. To read one can block for as long as its process hangs in a page fault.
std::vector<Process> describe(const os::ProcessTable& members);

/// Removes what a dead keeper left at the plan's path.
void remove_boundary(const Plan& plan);
/// Empties and removes the cgroups of ranges whose keeper is dead. False if there were none.
bool sweep_abandoned();

}  // namespace paddock::containment
