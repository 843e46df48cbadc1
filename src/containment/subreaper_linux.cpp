#include "containment/subreaper.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <set>

#include "containment/children_linux.hpp"
#include "containment/children_posix.hpp"
#include "os/error.hpp"
#include "os/signal_posix.hpp"

namespace paddock::containment {

using os::Signal;

Result<void> SubreaperHold::enable(bool enabled) {
  if (::prctl(PR_SET_CHILD_SUBREAPER, enabled ? 1UL : 0UL) == 0) return {};
  return os::cannot("become a subreaper", os::last_error(), ErrorCode::containment_unavailable);
}

void SubreaperHold::adopt(Leader leader) {
  leader_ = std::move(leader);
  childless_ = false;
  cpu_before_ = reaped_cpu();
}

std::optional<LeaderEvent> SubreaperHold::collect() {
  std::optional<LeaderEvent> event;
  while (true) {
    int status = 0;
    const pid_t child = ::waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL);
    if (child <= 0) {
      childless_ = child < 0 && errno == ECHILD;
      return event;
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
}

os::ProcessTable SubreaperHold::members() {
  const auto keeper = os::inspect(os::own_pid());
  return keeper ? os::descendants(keeper->id) : os::ProcessTable();
}

void SubreaperHold::signal_all(std::initializer_list<Signal> signals) {
  // The snapshot comes first, so that what a process starts in order to clean up is not asked to end too.
  const os::ProcessTable snapshot = members();
  // A signal to a group also reaches those born since.
  std::set<os::Pid> groups;
  if (leader_.pid != 0 && leader_.leads_group) groups.insert(leader_.pid);
  for (const auto& member : snapshot) {
    if (!groups.contains(member.group) && is_child(member.id.pid)) {
      groups.insert(group_within_range(member.id.pid));
    }
  }
  groups.erase(0);
  for (const os::Pid group : groups) os::send_to_group(group, signals);
  for (const auto& member : snapshot) {
    if (!member.zombie && !groups.contains(member.group)) os::send(member.id, signals);
  }
}

void SubreaperHold::ask(bool hang_up) {
  if (hang_up) return signal_all({Signal::terminate, Signal::hangup, Signal::resume});
  signal_all({Signal::terminate, Signal::resume});
}

void SubreaperHold::kill() {
  if (leader_.pid != 0) kill_child(leader_.pid);
  kill_newest_children([](os::Pid /*child*/) { return true; });
  signal_all({Signal::kill});
}

Usage SubreaperHold::usage() { return {.cpu = reaped_cpu_since(cpu_before_)}; }

}  // namespace paddock::containment
