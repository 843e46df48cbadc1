#include <algorithm>

#include "base/failure.hpp"
#include "containment/job_caps_windows.hpp"
#include "containment/job_monitor_windows.hpp"
#include "containment/job_windows.hpp"
#include "containment/tracker.hpp"
#include "os/system/windows.hpp"

namespace paddock::containment {
namespace {

/// What both trackers do alike: hear of the leader's exit, and ask through the console that the keeper shares
/// with the range.
class ConsoleTracker : public Tracker {
 public:
  void adopt(Leader leader) override { leader_ = std::move(leader); }

  std::optional<LeaderEvent> collect() override {
    if (leader_exited_ || !os::is_signalled(leader_.process)) return std::nullopt;
    leader_exited_ = true;
    DWORD code = 0;
    ::GetExitCodeProcess(os::raw(leader_.process), &code);
    return LeaderEvent{LeaderEvent::Kind::exited, static_cast<int>(code)};
  }

  void ask(bool hang_up) override {
    if (hang_up) return;  // The range has a pseudoconsole, whose closing asks.
    if (leader_.leads_group) {
      ::GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
    } else {
      // Ctrl-C would reach all on the caller's console. Only Ctrl-Break can be aimed at the keeper's group.
      ::GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, ::GetCurrentProcessId());
    }
  }

 protected:
  Leader leader_;
  bool leader_exited_ = false;
};

class JobTracker final : public ConsoleTracker {
 public:
  JobTracker(os::Handle job, std::unique_ptr<job::Monitor> monitor)
      : job_(std::move(job)), monitor_(std::move(monitor)) {}

  void adopt(Leader leader) override {
    is_leader_packaged_ = job::is_packaged(leader.process);
    ConsoleTracker::adopt(std::move(leader));
  }
  [[nodiscard]] bool is_tight() const override {
    return !is_leader_packaged_ && !monitor_->has_seen_packaged_member();
  }

  [[nodiscard]] os::Native boundary() const override { return job_.native(); }

  void kill() override {
    note_members();
    job::kill(job_);
  }

  bool prove_empty() override {
    if (!leader_exited_) return false;
    note_members();
    const auto account = job::account(job_);
    return account && account->active_processes == 0 && awaited_.empty();
  }

  /// All must go, so it is enough to hear of any one. A job's own messages may be lost, by their contract.
  Wakeup wakeup() override {
    if (!leader_exited_) return {.handle = leader_.process.native()};
    if (!awaited_.empty()) return {.handle = awaited_.front().process.native()};
    return {.after = Duration(10)};
  }

  bool out_of_memory() override { return monitor_->has_passed_memory_cap(); }

  Usage usage() override {
    return {.cpu = job::account(job_).value_or(job::Account{}).cpu,
            .peak_memory_bytes = monitor_->has_memory_cap() ? job::peak_memory(job_) : 0};
  }

 private:
  /// A process can leave the job's count before it has let go of its files, so its own end is awaited too.
  void note_members() {
    for (auto& member : job::members(job_)) {
      if (member.process && std::ranges::find(awaited_, member.pid, &job::Member::pid) == awaited_.end()) {
        awaited_.push_back(std::move(member));
      }
    }
    std::erase_if(awaited_, [](const job::Member& member) { return os::is_signalled(member.process); });
  }

  os::Handle job_;
  std::unique_ptr<job::Monitor> monitor_;  ///< It uses the job, so it goes first.
  bool is_leader_packaged_ = false;
  std::vector<job::Member> awaited_;
};

/// Holds the descendants that snapshots have shown. A process keeps its parent's pid for good, and a handle
/// keeps that pid from a stranger, so the children of one that was seen are found even after its death.
class ParentTreeTracker final : public ConsoleTracker {
 public:
  void adopt(Leader leader) override {
    if (const auto entry = os::inspect(leader.process))
      seen_.push_back({entry->id, os::open_process(entry->id)});
    ConsoleTracker::adopt(std::move(leader));
  }

  void ask(bool hang_up) override {
    look();  // First, while those that the request will end still show who their children are.
    ConsoleTracker::ask(hang_up);
  }

  void kill() override {
    look();
    for (const auto& member : seen_) os::send(member.id, {os::Signal::kill});
  }

  bool prove_empty() override { return leader_exited_ && look() && seen_.empty(); }

  Wakeup wakeup() override {
    if (!leader_exited_) return {.handle = leader_.process.native()};
    if (!seen_.empty()) return {.handle = seen_.front().process.native()};
    return {.after = Duration(50)};
  }

  [[nodiscard]] std::vector<os::ProcessId> remembered() const override {
    std::vector<os::ProcessId> processes(seen_.size());
    std::ranges::transform(seen_, processes.begin(), &Seen::id);
    return processes;
  }

  Usage usage() override { return usage_; }

 private:
  struct Seen {
    os::ProcessId id;
    os::Handle process;
  };

  /// False if the table could not be read.
  bool look() {
    // Only one that was dead before the snapshot can have no child that this misses.
    std::vector<os::ProcessId> dead;
    for (const auto& member : seen_) {
      if (os::is_signalled(member.process)) dead.push_back(member.id);
    }
    const os::ProcessTable table = os::process_table();
    if (table.empty()) return false;
    const auto is_child_of_seen = [&](const os::ProcessEntry& entry) {
      return std::ranges::any_of(seen_, [&](const Seen& parent) {
        return entry.parent == parent.id.pid && entry.id.start >= parent.id.start;
      });
    };
    for (const auto& entry : os::with_descendants(table, is_child_of_seen)) {
      if (entry.zombie || std::ranges::find(seen_, entry.id, &Seen::id) != seen_.end()) continue;
      if (os::Handle process = os::open_process(entry.id)) seen_.push_back({entry.id, std::move(process)});
    }
    std::erase_if(seen_, [&](const Seen& member) {
      if (std::ranges::find(dead, member.id) == dead.end()) return false;
      usage_.cpu += os::inspect(member.process).value_or(os::ProcessEntry{}).cpu;
      return true;
    });
    return true;
  }

  std::vector<Seen> seen_;
  Usage usage_;
};

}  // namespace

Result<std::unique_ptr<Tracker>> make_tracker(const Plan& plan) {
  if (plan.kind == Containment::process_group) return std::make_unique<ParentTreeTracker>();
  auto job = job::open(plan.path);
  if (!job) return fail(job.error());
  if (plan.max_processes != 0) {
    if (auto capped = job::cap_processes(*job, plan.max_processes); !capped) return fail(capped.error());
  }
  auto monitor = job::Monitor::start(*job, plan.memory_bytes != 0);
  if (!monitor) return fail(monitor.error());
  if (plan.memory_bytes != 0) {
    if (auto capped = job::cap_memory(*job, plan.memory_bytes); !capped) return fail(capped.error());
  }
  return std::make_unique<JobTracker>(std::move(*job), std::move(*monitor));
}

}  // namespace paddock::containment
