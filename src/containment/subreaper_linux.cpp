#include "containment/subreaper.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "containment/children_linux.hpp"
#include "containment/children_posix.hpp"
#include "os/process/proc_linux.hpp"
#include "os/process/signal_posix.hpp"
#include "os/process/traces.hpp"
#include "os/system/clock.hpp"
#include "os/system/error.hpp"

namespace paddock::containment {

namespace {

using os::Clock;
using os::Signal;

/// How long the leader's group has to itself, before others are looked for.
constexpr Duration time_for_group{20};
/// How long the search waits for a leader that is dying. On a machine so busy that this takes long, as when a
/// host stops thousands of ranges, every keeper's reading of the process table would bring it to a halt.
constexpr Duration time_for_dying{400};

}  // namespace

Result<void> SubreaperTracker::enable(bool enabled) {
  if (::prctl(PR_SET_CHILD_SUBREAPER, enabled ? 1UL : 0UL) == 0) return {};
  return os::cannot("become a subreaper", os::last_error(), ErrorCode::containment_unavailable);
}

void SubreaperTracker::adopt(Leader leader) {
  leader_ = std::move(leader);
  spared_ = std::move(leader_.spared);
  asked_ = {};
  request_.reset();
  leader_dying_since_.reset();
  childless_ = false;
  cpu_before_ = reaped_cpu();
}

std::optional<LeaderEvent> SubreaperTracker::collect() {
  std::optional<LeaderEvent> event;
  while (true) {
    int status = 0;
    const pid_t child = ::waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL);
    if (child <= 0) {
      childless_ = child < 0 && errno == ECHILD;
      break;
    }
    if (child != leader_.pid) continue;
    if (WIFSTOPPED(status)) {
      event = {LeaderEvent::Kind::suspended, WSTOPSIG(status)};
      continue;
    }
    leader_.pid = 0;
    event = WIFEXITED(status) ? LeaderEvent{LeaderEvent::Kind::exited, WEXITSTATUS(status)}
                              : LeaderEvent{LeaderEvent::Kind::signalled, WTERMSIG(status)};
  }
  if (request_ && !childless_ &&
      (Clock::now() >= request_->rest_due || !os::group_has_members(request_->group))) {
    if (leader_is_about_to_die()) {
      request_->rest_due = Clock::now() + time_for_group;
    } else {
      ask_the_rest(*std::exchange(request_, std::nullopt));
    }
  }
  return event;
}

bool SubreaperTracker::leader_is_about_to_die() {
  if (!os::is_dying(leader_.pid)) return false;
  if (!leader_dying_since_) leader_dying_since_ = Clock::now();
  return Clock::now() - *leader_dying_since_ < time_for_dying;
}

os::ProcessTable SubreaperTracker::members() {
  const auto keeper = os::inspect(os::own_pid());
  return keeper ? os::descendants(keeper->id) : os::ProcessTable();
}

os::ProcessTable SubreaperTracker::targets() {
  os::ProcessTable table = members();
  let_out(spared_.take_from(table));
  return table;
}

/// The spared are the keeper's children too. But a child is listed until the keeper reaps it, so if all that
/// are listed are spared, whoever else lives is below one of them.
bool SubreaperTracker::prove_empty() {
  return childless_ ||
         (leader_.pid == 0 && !request_ && spared_.has_rules() && targets().empty() && spared_.any());
}

void SubreaperTracker::signal_leader(Signal signal) {
  if (leader_.pid != 0) ::kill(static_cast<pid_t>(leader_.pid), os::signal_number(signal));
}

void SubreaperTracker::note_asked(const Asked::Filter& is_asked, Duration good_for) {
  asked_.note(members(), is_asked, good_for);
}

void SubreaperTracker::signal_all(const os::ProcessTable& processes, std::optional<os::Pid> group,
                                  std::initializer_list<Signal> signals) {
  // A signal to a group also reaches those born since the snapshot.
  std::set<os::Pid> groups{group.value_or(0)};
  for (const auto& member : processes) {
    if (group && !groups.contains(member.group) && is_child(member.id.pid)) {
      groups.insert(group_within_range(member.id.pid));
    }
  }
  groups.erase(0);
  for (const os::Pid each : groups) os::send_to_group(each, signals);
  for (const auto& member : processes) {
    if (member.zombie || groups.contains(member.group)) continue;
    if (member.unreadable && is_child(member.id.pid)) {
      for (const Signal signal : signals)
        ::kill(static_cast<pid_t>(member.id.pid), os::signal_number(signal));
    } else {
      os::send(member.id, signals);
    }
  }
}

void SubreaperTracker::ask_each(os::ProcessTable processes, os::Pid group,
                                std::initializer_list<Signal> signals) {
  const bool leaves_some_out = asked_.pass_over(processes) || spared_.any();
  signal_all(processes, leaves_some_out ? std::nullopt : std::optional(group), signals);
}

void SubreaperTracker::ask(bool hang_up) {
  const Request request{
      leaders_group(), {os::newest_pid(), os::ticks_since_boot()}, Clock::now() + time_for_group};
  const Signal stop = leader_.stop_signal;
  // Thousands of keepers that each read a long process table would bring the machine to a halt. So there the
  // leader's group is asked unseen, which mostly ends the range. A terminal's shell has its jobs in others.
  if (request.group != 0 && !hang_up && !asked_.any() && !spared_.any() && !os::are_descendants_cheap()) {
    os::send_to_group(request.group, {stop, Signal::resume});
    request_ = request;
    return;
  }
  const os::ProcessTable processes = targets();
  spared_.condemn_command();
  if (hang_up) return ask_each(processes, request.group, {stop, Signal::hangup, Signal::resume});
  ask_each(processes, request.group, {stop, Signal::resume});
}

void SubreaperTracker::ask_the_rest(const Request& request) {
  // What a process has started since, in order to clean up, is not asked to end too.
  const auto was_missed = [&](const os::ProcessEntry& entry) {
    const bool born_since = entry.id.start >= request.newest.start && entry.id.pid > request.newest.pid;
    return entry.group != request.group && !born_since;
  };
  os::ProcessTable missed = os::with_descendants(targets(), was_missed);
  std::erase_if(missed, [&](const auto& entry) { return entry.group == request.group; });
  ask_each(missed, 0, {leader_.stop_signal, Signal::resume});
}

Wakeup SubreaperTracker::wakeup() {
  if (!request_ || childless_) return {};
  return {.after = os::until(request_->rest_due)};
}

void SubreaperTracker::kill() {
  request_.reset();
  spared_.close();
  if (spared_.any()) return signal_all(targets(), std::nullopt, {Signal::kill});
  if (leader_.pid != 0) kill_child(leader_.pid);
  kill_newest_children([](os::Pid /*child*/) { return true; });
  if (!leader_is_about_to_die()) signal_all(members(), leaders_group(), {Signal::kill});
}

Usage SubreaperTracker::usage() { return {.cpu = reaped_cpu_since(cpu_before_)}; }

}  // namespace paddock::containment
