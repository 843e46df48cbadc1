#include <algorithm>
#include <thread>

#include "containment/lineage.hpp"
#include "ledger/record.hpp"
#include "os/process/traces.hpp"

namespace paddock::ledger {
namespace {

/// For all abandoned ranges together. What outlasts it is asleep in the kernel, with a KILL pending.
constexpr Duration time_to_be_swept{500};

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
      os::kill_newborn({held.keeper.pid, held.plan.token});
      view.kill();
    }
    for (const os::ProcessEntry& member : members) os::send(member.id, {os::Signal::kill});
    if ((members.empty() && !is_first_look) || os::Clock::now() > give_up_at) return true;
    view.set_seen(containment::ids(members));
    std::this_thread::sleep_for(Duration(1));
  }
}

void sweep_if_abandoned(RecordFile& file, os::Clock::time_point give_up_at) {
  if (!file.try_lock()) return;
  const Record& record = file.read();
  // On Windows a job dies with its keeper, and a record may be the word of a less privileged program.
  const bool may_have_members = !record.end && os::has_signals();
  // Whoever cannot find itself in the process table would find no member either.
  if (may_have_members && (!os::inspect(os::own_pid()) || !kill_remains(record, give_up_at))) return;
  if (may_have_members) containment::remove_boundary(record.held.plan);
  file.remove();
}

}  // namespace

void sweep() {
  const auto give_up_at = os::from_now(time_to_be_swept);
  for (const auto& path : record_paths()) {
    if (auto file = RecordFile::open(path)) sweep_if_abandoned(*file, give_up_at);
  }
  containment::sweep_abandoned();
}

}  // namespace paddock::ledger
