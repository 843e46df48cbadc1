#include <algorithm>
#include <list>
#include <thread>

#include "base/limits.hpp"
#include "containment/asked.hpp"
#include "containment/lineage.hpp"
#include "engine/claims.hpp"
#include "ledger/history.hpp"
#include "ledger/record.hpp"
#include "os/host/host.hpp"
#include "os/process/traces.hpp"

namespace paddock::ledger {
namespace {

/// For all abandoned ranges together. It runs out for a process that is asleep in the kernel with a KILL
/// pending, or where pids are given out without a pause.
constexpr Duration time_to_be_swept{500};

/// What is left of a range whose keeper is dead.
class Remains {
 public:
  explicit Remains(RecordFile locked)
      : file_(std::move(locked)),
        view_(record().view()),
        spared_(record().held.spare, record().leader.pid, agent::Variables(os::environment())) {
    spared_.spare_engines_if_there_is(engine::claims_folder(engine::home(), record().held.keeper));
  }

  /// False if the range has to be left for another start.
  bool ask() {
    // A mark is made of the keeper's pid, and may be the same for another keeper that has that pid now.
    const os::ProcessId& keeper = record().held.keeper;
    if (const auto heir = os::inspect(keeper.pid); heir && heir->id != keeper) return false;
    os::ProcessTable members = look();
    if (std::ranges::any_of(members, [](const auto& entry) { return entry.id.pid == os::own_pid(); }))
      return false;
    spared_.condemn_command();
    if (!members.empty() && record().name != wire::Name())
      history::add(record().held.history,
                   {history::Event::stopped, record().name, "keeper lost", history::names_of(members)});
    kill_at_ = os::from_now(std::min<Duration>(record().held.grace, agents_grace));
    if (record().stop) return true;  // Its keeper has asked.
    containment::Asked().pass_over(members);
    for (const auto& member : members) os::send(member.id, {os::Signal::terminate, os::Signal::resume});
    return true;
  }

  bool is_in_grace() { return !look().empty() && os::Clock::now() < kill_at_; }

  /// False once nothing can be left.
  bool kill() {
    const os::ProcessTable members = look();
    const os::Pid newest_before = os::newest_pid();  // The look may have taken one for a thread.
    const bool takes_all = !spared_.any() && record().spared.empty();
    if (takes_all) {
      os::kill_newborn({record().held.keeper.pid, record().held.plan.token});
      view_.kill();
    }
    for (const os::ProcessEntry& member : members) os::send(member.id, {os::Signal::kill});
    // A chain in which each forks and exits can slip through those kills, but only by taking new pids.
    const bool may_hide_a_chain = takes_all && record().held.plan.path.empty();
    return !members.empty() || (may_hide_a_chain && os::newest_pid() != newest_before);
  }

  void remove() {
    containment::remove_boundary(record().held.plan);
    file_.remove();
  }

 private:
  [[nodiscard]] const Record& record() const { return record_; }

  os::ProcessTable look() {
    os::ProcessTable members = view_.list();
    view_.recheck_group(members);
    spared_.take_from(members);
    for (const containment::SparedProgram& program : spared_.programs())
      note_spared(program, record().name, record().held.history);
    std::erase_if(members, [](const auto& entry) { return os::out_of_reach(entry.id.pid); });
    view_.set_seen(containment::ids(members));
    return members;
  }

  RecordFile file_;
  const Record& record_ = file_.read();
  containment::RangeView view_;
  containment::Spared spared_;
  os::Clock::time_point kill_at_;
};

}  // namespace

void sweep() {
  std::list<Remains> abandoned;
  for (const auto& path : record_paths()) {
    auto file = RecordFile::open(path);
    if (!file || !file->try_lock()) continue;
    // An app goes on using its children, whatever has become of its warden.
    if (const wire::Held& held = file->read().held;
        held.attachment == wire::Attachment::app && os::is_alive(held.host))
      continue;
    // On Windows a job dies with its keeper, and a record may be the word of a less privileged program.
    if (file->read().end || !os::has_signals()) {
      file->remove();
    } else if (os::inspect(os::own_pid())) {
      // Who cannot find itself in the table would find no member either.
      if (!abandoned.emplace_back(std::move(*file)).ask()) abandoned.pop_back();
    }
  }
  // Each is looked at every time, so that none takes a stranger's new group for its own.
  while (std::ranges::count_if(abandoned, &Remains::is_in_grace) != 0)
    std::this_thread::sleep_for(Duration(5));
  const auto give_up_at = os::from_now(time_to_be_swept);
  // The first round may kill what its own look has missed, so it is never the last.
  for (Remains& remains : abandoned) remains.kill();
  while (std::ranges::count_if(abandoned, &Remains::kill) != 0 && os::Clock::now() < give_up_at)
    std::this_thread::sleep_for(Duration(1));
  for (Remains& remains : abandoned) remains.remove();
  // Before a cgroup is killed whole, since podman may be in it. And after, for the watchers that were.
  engine::sweep();
  if (containment::sweep_abandoned()) engine::sweep();
}

}  // namespace paddock::ledger
