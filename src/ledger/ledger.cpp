// What programs other than the keeper do with the records.

#include <algorithm>
#include <thread>

#include "containment/lineage.hpp"
#include "ledger/record_file.hpp"
#include "os/process/traces.hpp"

namespace paddock::ledger {
namespace {

/// For all abandoned ranges together. What outlasts it is asleep in the kernel, with a KILL pending.
constexpr Duration time_to_be_swept{500};
/// After the grace period.
constexpr Duration time_for_proof = std::chrono::seconds(2);

/// False if the range has to be left for another start.
bool kill_remains(const Record& record, os::Clock::time_point give_up_at) {
  const wire::Held& held = record.held;
  // A mark is made of the keeper's pid, and may be the same for another keeper that has that pid now.
  if (const auto heir = os::inspect(held.keeper.pid); heir && heir->id != held.keeper) return false;
  containment::RangeView view = record.view();
  containment::Spared spared(held.spare, record.leader.pid);
  for (bool is_first_look = true;; is_first_look = false) {
    os::ProcessTable members = view.list();
    if (std::ranges::any_of(members, [](const auto& entry) { return entry.id.pid == os::own_pid(); }))
      return false;
    spared.take_from(members);
    std::erase_if(members, [](const auto& entry) { return os::out_of_reach(entry.id.pid); });
    if (!spared.any() && record.spared.empty()) {
      view.kill_within_boundary();
      os::kill_newborn({held.keeper.pid, held.plan.token});
    }
    for (const os::ProcessEntry& member : members) os::send(member.id, {os::Signal::kill});
    if ((members.empty() && !is_first_look) || os::Clock::now() > give_up_at) return true;
    view.set_seen(containment::ids(members));
    std::this_thread::sleep_for(Duration(1));
  }
}

/// False while its keeper lives.
bool sweep_if_abandoned(RecordFile& file, os::Clock::time_point give_up_at) {
  if (!file.try_lock()) return false;
  const Record& record = file.read();
  // Whoever cannot find itself in the process table would find no member either.
  if (!record.end && (!os::inspect(os::own_pid()) || !kill_remains(record, give_up_at))) return true;
  if (!record.end) containment::remove_boundary(record.held.plan);
  file.remove();
  return true;
}

}  // namespace

std::vector<Record> read_records() {
  std::vector<Record> records;
  for (const std::string& path : record_paths()) {
    if (auto file = RecordFile::open(path)) records.push_back(file->read());
  }
  std::ranges::sort(records, {}, [](const Record& record) { return record.held.since; });
  return records;
}

void RecordFile::ask_for_stop(const wire::Stopping& request) {
  add(request);
  os::send(record_.held.keeper, {os::Signal::resume});
}

std::vector<Record> stop(const std::vector<Record>& records, const wire::Stopping& request) {
  // Each stays open, since its last note is written as it is removed.
  std::vector<RecordFile> files;
  for (const Record& record : records) {
    if (auto file = RecordFile::open(record.path)) files.emplace_back(std::move(*file)).ask_for_stop(request);
  }
  const auto asked_at = os::Clock::now();
  std::vector<Record> outcomes;
  for (RecordFile& file : files) {
    while (!file.read().end && !sweep_if_abandoned(file, os::from_now(time_to_be_swept)) &&
           os::since(asked_at) - time_for_proof < file.read().held.grace) {
      std::this_thread::sleep_for(Duration(5));
    }
    outcomes.push_back(file.read());
  }
  return outcomes;
}

void sweep() {
  const auto give_up_at = os::from_now(time_to_be_swept);
  for (const std::string& path : record_paths()) {
    if (auto file = RecordFile::open(path)) sweep_if_abandoned(*file, give_up_at);
  }
  containment::sweep_abandoned();
}

}  // namespace paddock::ledger
