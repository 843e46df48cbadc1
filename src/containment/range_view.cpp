#include "containment/range_view.hpp"

#include <algorithm>

#include "containment/lineage.hpp"
#include "text/utf8.hpp"

namespace paddock::containment {

RangeView RangeView::recall(Plan plan, const os::ProcessId& keeper, const os::ProcessId& leader) {
  RangeView view;
  view.plan_ = std::move(plan);
  view.keeper_ = keeper;
  view.leader_ = leader;
  view.leader_unreaped_ = os::exists(leader);
  view.find_boundary();
  return view;
}

void RangeView::set_leader(os::Pid pid) {
  const auto entry = os::inspect(pid);
  // A quick command is reaped by now, and its pid is anyone's. Only a keeper's death changes its parent.
  const bool ours = entry && (entry->parent == keeper_.pid || !os::is_alive(keeper_));
  leader_ = ours ? entry->id : os::ProcessId{pid, 0};
  leader_unreaped_ = true;
}

// Only the keeper of a process group leaves its leader unreaped.
void RangeView::on_leader_exited() { leader_unreaped_ = plan_.kind == Containment::process_group; }

void RangeView::recheck_group(const os::ProcessTable& members) {
  leader_unreaped_ =
      leader_unreaped_ && (os::group_has_members(leader_.pid) ||
                           std::ranges::count(members, leader_.pid, &os::ProcessEntry::session) != 0);
}

bool RangeView::claims(const os::ProcessEntry& orphan) const {
  return plan_.kind == Containment::process_group && leader_.pid != 0 &&
         (orphan.group == leader_.pid || orphan.session == leader_.pid ||
          std::ranges::find(seen_, orphan.id) != seen_.end());
}

bool RangeView::kill_without_keeper() {
  kill();
  // With nobody to keep the leader unreaped, its number is good only for as long as the group has members.
  if (seen_.empty()) leader_unreaped_ = false;
  return !seen_.empty() || (!plan_.path.empty() && !boundary_is_empty());
}

std::optional<Proof> RangeView::proof_without_keeper() const {
  // Only the keeper would have known of one that has moved out of a cgroup, or been started outside a job.
  return plan_.path.empty() ? std::nullopt : std::optional(Proof::observed);
}

void RangeView::release() {
  plan_ = {.kind = plan_.kind};
  job_.reset();
  seen_ = {};
}

void RangeView::leave_out_spared(os::ProcessTable& members) const {
  if (spared_.empty()) return;
  const auto spared = ids(containment::lineage(members, 0, spared_));
  std::erase_if(members,
                [&](const auto& entry) { return std::ranges::find(spared, entry.id) != spared.end(); });
}

std::vector<Process> outline(const os::ProcessTable& members) {
  std::vector<Process> processes;
  for (const auto& entry : members) {
    processes.push_back({entry.id.pid, entry.parent, text::one_line(entry.name), entry.memory_bytes,
                         entry.cpu, entry.stopped});
  }
  return processes;
}

std::vector<Process> describe(const os::ProcessTable& members) {
  std::vector<Process> processes = outline(members);
  for (Process& process : processes) {
    if (const std::string line = os::command_line(process.pid); !line.empty())
      process.command = text::one_line(line);
  }
  return processes;
}

}  // namespace paddock::containment
