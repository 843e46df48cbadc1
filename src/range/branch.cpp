#include "range/branch.hpp"

#include <algorithm>
#include <thread>

#include "containment/asked.hpp"
#include "containment/lineage.hpp"
#include "range/live_range.hpp"

namespace paddock::range {
namespace {

/// Some processes and their descendants, followed from one snapshot to the next.
class Branch {
 public:
  Branch(std::vector<os::ProcessId> roots, const std::function<os::ProcessTable()>& list)
      : list_(list), known_(std::move(roots)) {}

  os::ProcessTable look() {
    os::ProcessTable table = list_();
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
  const std::function<os::ProcessTable()>& list_;
  std::vector<os::ProcessId> known_;
};

}  // namespace

StoppedProcesses stop_branches(std::vector<os::ProcessId> roots,
                               const std::function<os::ProcessTable()>& look, Duration grace) {
  Branch branch(std::move(roots), look);
  os::ProcessTable members = branch.look();
  StoppedProcesses outcome{.gone = containment::describe(members)};
  containment::Asked().pass_over(members);
  for (const os::ProcessEntry& entry : members)
    os::send(entry.id, {os::Signal::terminate, os::Signal::resume});
  if (branch.await_end(os::has_signals() ? grace : Duration(0)) ||
      branch.await_end(proof_time, {os::Signal::kill}))
    return outcome;
  outcome.remaining = containment::describe(branch.look());
  std::erase_if(outcome.gone, [&](const Process& process) {
    return std::ranges::find(outcome.remaining, process.pid, &Process::pid) != outcome.remaining.end();
  });
  return outcome;
}

}  // namespace paddock::range
