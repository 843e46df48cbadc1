#include "containment/process_group.hpp"

#include <sys/wait.h>

#include <algorithm>

#include "containment/children_posix.hpp"
#include "containment/lineage.hpp"
#include "os/process/signal_posix.hpp"
#include "os/system/posix.hpp"

namespace paddock::containment {

namespace {

using os::Clock;
using os::Signal;

/// A table that stays unreadable for this long is not just short of a descriptor or of memory for a moment.
constexpr Duration time_to_become_readable{100};
/// Past this, an orphan is not in an exec, but hides its environment for good.
constexpr Duration time_to_exec{500};
constexpr Duration time_between_looks{50};

/// A build forks all the time. After a first burst, snapshots for its forks take a tenth of the keeper's
/// time.
constexpr int rest_per_snapshot = 10;
constexpr Duration rest_in_credit{500};

os::ProcessId own_id() {
  return os::inspect(os::own_pid()).value_or(os::ProcessEntry{.id = {os::own_pid(), 0}}).id;
}

}  // namespace

ProcessGroupTracker::ProcessGroupTracker(const Plan& plan) : evidence_(own_id(), plan.token) {}

void ProcessGroupTracker::adopt(Leader leader) {
  leader_ = leader.pid;
  stop_signal_ = leader.stop_signal;
  spared_ = std::move(leader.spared);
  terminal_ = std::move(leader.terminal);
  if (terminal_) evidence_.add_output(terminal_.native());
  for (const os::Native reader : leader.output_readers) evidence_.add_output(reader);
}

void ProcessGroupTracker::signal_leader(Signal signal) {
  if (leader_exited_) return;
  snapshot();  // Once it has died of the signal, it no longer shows who its children are.
  ::kill(static_cast<pid_t>(leader_), os::signal_number(signal));
}

std::optional<LeaderEvent> ProcessGroupTracker::collect() {
  const bool has_news = forks_ && (forks_->take_news() || watching_ == Watching::newcomers);
  if (leader_exited_) return std::nullopt;
  const auto leader = static_cast<id_t>(leader_);
  siginfo_t change{};
  ::waitid(P_PID, leader, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT);
  // After the leader's exit, `prove_empty` takes one.
  if (has_news && (change.si_pid == 0 || change.si_code == CLD_STOPPED)) snapshot();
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
  const auto began = Clock::now();
  auto [members, coverage] = evidence_.find_members(leader_, seen_);
  coverage_ = coverage;
  std::erase_if(members, [](const os::ProcessEntry& entry) { return entry.zombie; });
  spared_.take_from(members);
  if (!members.empty()) evidence_due_.reset();
  const auto known_before = std::exchange(seen_, ids(members));
  if (forks_) watch_for_forks(known_before);
  rested_at_ = std::max(rested_at_, began - rest_in_credit) + rest_per_snapshot * (Clock::now() - began);
  return std::move(members);
}

void ProcessGroupTracker::watch_for_forks(const std::vector<os::ProcessId>& known_before) {
  bool all = true;
  bool any_new = false;
  for (const os::ProcessId& member : seen_) {
    all = forks_->add(member.pid) && all;
    any_new = any_new || std::ranges::find(known_before, member) == known_before.end();
  }
  watching_ = all ? Watching::everyone : Watching::not_all;
  if (any_new) watching_ = Watching::newcomers;
}

void ProcessGroupTracker::signal_all(const os::ProcessTable& members, bool whole_group,
                                     std::initializer_list<Signal> signals) const {
  if (whole_group) os::send_to_group(leader_, signals);
  for (const auto& member : members) {
    if (!whole_group || member.group != leader_) os::send(member.id, signals);
  }
}

void ProcessGroupTracker::note_asked(const Asked::Filter& is_asked, Duration good_for) {
  asked_.note(snapshot(), is_asked, good_for);
}

// The snapshot comes first: a parent that dies of the signal no longer shows who its children are.
void ProcessGroupTracker::ask(bool hang_up) {
  os::ProcessTable members = snapshot();
  spared_.condemn_command();
  const bool whole_group = !asked_.pass_over(members) && !spared_.any();
  if (hang_up) return signal_all(members, whole_group, {stop_signal_, Signal::hangup, Signal::resume});
  signal_all(members, whole_group, {stop_signal_, Signal::resume});
}

void ProcessGroupTracker::kill() {
  const os::ProcessTable members = snapshot();
  spared_.close();
  signal_all(members, !spared_.any(), {Signal::kill});
}

bool ProcessGroupTracker::awaits_evidence() {
  if (!evidence_.is_incomplete()) return false;
  if (!evidence_due_) evidence_due_ = os::from_now(time_to_exec);
  return Clock::now() < *evidence_due_;
}

bool ProcessGroupTracker::prove_empty() {
  const auto blind_since = std::exchange(blind_since_, std::nullopt);
  if (!leader_exited_ || !snapshot().empty()) return false;
  if (coverage_ != os::Coverage::whole) {
    blind_since_ = blind_since.value_or(Clock::now());
    return false;
  }
  // A snapshot is not instant, and misses a member that forks and exits as it is read. A signal to the
  // group misses nobody, so look once more with the group held still.
  os::send_to_group(leader_, {Signal::freeze});
  const bool empty = snapshot().empty() && coverage_ == os::Coverage::whole;
  os::send_to_group(leader_, {Signal::resume});
  if (!empty || awaits_evidence()) return false;
  const auto before = reaped_cpu();
  os::retry([&] { return ::waitpid(static_cast<pid_t>(leader_), nullptr, 0); });
  usage_.cpu = reaped_cpu_since(before);
  return true;
}

BlindSpot ProcessGroupTracker::blind_spot() const {
  if (!blind_since_ || os::since(*blind_since_) < time_to_become_readable) return BlindSpot::none;
  return coverage_ == os::Coverage::one_group ? BlindSpot::outside_group : BlindSpot::anywhere;
}

Wakeup ProcessGroupTracker::wakeup() {
  if (forks_) {
    if (watching_ == Watching::newcomers || Clock::now() < rested_at_)
      return {.after = os::until(rested_at_)};
    const bool hears_of_end = !leader_exited_ || (watching_ == Watching::everyone && !seen_.empty());
    return {.handle = forks_->handle(),
            .after = hears_of_end ? std::nullopt : std::optional(time_between_looks)};
  }
  if (!leader_exited_) return {};
  // All must go, so it is enough to hear of any one.
  watched_ = seen_.empty() ? os::Handle() : os::open_process(seen_.front());
  if (watched_) return {.handle = watched_.native()};
  return {.after = time_between_looks};
}

}  // namespace paddock::containment
