#include <algorithm>
#include <thread>

#include "base/failure.hpp"
#include "containment/lineage.hpp"
#include "runtime/calls.hpp"

namespace paddock {
namespace {

/// One process and its descendants, followed from one snapshot of their range to the next.
class Branch {
 public:
  Branch(detail::Core& core, work::WorkPtr work, const os::ProcessId& root)
      : core_(core), work_(std::move(work)), known_{root} {}

  os::ProcessTable look() {
    os::ProcessTable table = core_.look_up([&] { return work_->members(); })();
    // A range that has been given up on lists nobody.
    for (const os::ProcessId& id : known_) {
      const bool listed = std::ranges::find(table, id, &os::ProcessEntry::id) != table.end();
      if (const auto entry = listed ? std::nullopt : os::inspect(id.pid);
          entry && entry->id == id && !entry->zombie)
        table.push_back(*entry);
    }
    table = containment::lineage(table, 0, known_);
    // The caller may be a descendant, and has to outlive the rest to force them.
    std::erase_if(table, [](const auto& entry) { return entry.id.pid == os::own_pid(); });
    known_ = containment::ids(table);
    return table;
  }

  void send(std::initializer_list<os::Signal> signals) const {
    for (const os::ProcessId& id : known_) os::send(id, signals);
  }

  /// None of them is our child, so nothing tells of their end. `meanwhile` is sent after each look.
  bool await_end(Duration limit, std::initializer_list<os::Signal> meanwhile = {}) {
    const auto began = os::Clock::now();
    for (; !look().empty();
         std::this_thread::sleep_for(std::min(Duration(1) + os::since(began) / 4, Duration(200)))) {
      if (os::since(began) >= limit) return false;
      send(meanwhile);
    }
    return true;
  }

 private:
  detail::Core& core_;
  work::WorkPtr work_;
  std::vector<os::ProcessId> known_;
};

}  // namespace

Result<StoppedProcesses> Runtime::stop_process(std::int64_t pid, Requester requester) {
  for (const auto& work : core_->look_up([&] { return core_->registry.entries(std::nullopt); })) {
    const os::ProcessTable members = core_->look_up([&] { return work->members(); })();
    const auto root = std::ranges::find(members, pid, [](const auto& member) { return member.id.pid; });
    if (root == members.end()) continue;
    if (const std::lock_guard lock(core_->loop); requester == Requester::person)
      work->note_persons_stop(PersonsStop::one_process);

    Branch branch(*core_, work, root->id);
    StoppedProcesses outcome{.gone = containment::describe(branch.look())};
    branch.send({os::Signal::terminate, os::Signal::resume});
    if (branch.await_end(os::has_signals() ? core_->context.grace : Duration(0)) ||
        branch.await_end(range::proof_time, {os::Signal::kill})) {
      return outcome;
    }
    outcome.remaining = containment::describe(branch.look());
    std::erase_if(outcome.gone, [&](const Process& process) {
      return std::ranges::find(outcome.remaining, process.pid, &Process::pid) != outcome.remaining.end();
    });
    return outcome;
  }
  return fail(ErrorCode::unknown_id, "no range has the process " + std::to_string(pid));
}

}  // namespace paddock
