#include "containment/process_group.hpp"

#include <sys/wait.h>

#include "containment/children_posix.hpp"
#include "containment/lineage.hpp"
#include "os/process/signal_posix.hpp"
#include "os/system/posix.hpp"

namespace paddock::containment {

using os::Signal;

void ProcessGroupTracker::adopt(Leader leader) {
  leader_ = leader.pid;
  stop_signal_ = leader.stop_signal;
  spared_ = {std::move(leader.spare), leader_};
}

void ProcessGroupTracker::signal_leader(Signal signal) {
  if (!leader_exited_) ::kill(static_cast<pid_t>(leader_), os::signal_number(signal));
}

std::optional<LeaderEvent> ProcessGroupTracker::collect() {
  if (leader_exited_) return std::nullopt;
  const auto leader = static_cast<id_t>(leader_);
  siginfo_t change{};
  ::waitid(P_PID, leader, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT);
  if (change.si_pid == 0) return std::nullopt;
  if (change.si_code == CLD_STOPPED) {
    const LeaderEvent event{LeaderEvent::Kind::suspended, change.si_status};
    ::waitid(P_PID, leader, &change, WSTOPPED | WNOHANG);
    return event;
  }
  leader_exited_ = true;
  return LeaderEvent{change.si_code == CLD_EXITED ? LeaderEvent::Kind::exited : LeaderEvent::Kind::signalled,
                     change.si_status & 0xff};  // macOS gives 24 bits of an exit code.
}

os::ProcessTable ProcessGroupTracker::snapshot() {
  auto members = lineage(os::process_table(), leader_, seen_);
  std::erase_if(members, [](const os::ProcessEntry& entry) { return entry.zombie; });
  spared_.take_from(members);
  seen_ = ids(members);
  return members;
}

void ProcessGroupTracker::signal_all(std::initializer_list<Signal> signals) {
  // The snapshot comes first: a parent that dies of the signal no longer shows who its children are.
  const auto members = snapshot();
  if (!spared_.any()) os::send_to_group(leader_, signals);
  for (const auto& member : members) {
    if (spared_.any() || member.group != leader_) os::send(member.id, signals);
  }
}

void ProcessGroupTracker::ask(bool hang_up) {
  if (hang_up) return signal_all({stop_signal_, Signal::hangup, Signal::resume});
  signal_all({stop_signal_, Signal::resume});
}

void ProcessGroupTracker::kill() { signal_all({Signal::kill}); }

bool ProcessGroupTracker::prove_empty() {
  if (!leader_exited_ || !snapshot().empty()) return false;
  // A snapshot is not instant, and misses a member that forks and exits as it is read. A signal to the
  // group misses nobody, so look once more with the group held still.
  os::send_to_group(leader_, {Signal::freeze});
  // A table that does not even show the keeper could not be read, and proves nothing.
  const bool empty = snapshot().empty() && os::inspect(os::own_pid());
  os::send_to_group(leader_, {Signal::resume});
  if (!empty) return false;
  const auto before = reaped_cpu();
  os::retry([&] { return ::waitpid(static_cast<pid_t>(leader_), nullptr, 0); });
  usage_.cpu = reaped_cpu_since(before);
  return true;
}

Wakeup ProcessGroupTracker::wakeup() {
  if (!leader_exited_) return {};
  // All must go, so it is enough to hear of any one.
  watched_ = seen_.empty() ? os::Handle() : os::open_process(seen_.front());
  if (watched_) return {.handle = watched_.native()};
  return {.after = Duration(50)};
}

}  // namespace paddock::containment
