#include <sys/wait.h>

#include "containment/children_linux.hpp"
#include "containment/orphans.hpp"
#include "containment/subreaper.hpp"

namespace paddock::containment::orphans {
namespace {

/// The pid of a child in that state, 0 if there is none, and -1 if there is no child at all.
pid_t find_child(int state) {
  siginfo_t change{};
  return ::waitid(P_ALL, 0, &change, state | WNOHANG) == 0 ? change.si_pid : -1;
}

}  // namespace

bool adopt() { return find_child(WEXITED | WNOWAIT) < 0 && SubreaperTracker::enable(true); }

void reap(const IsKeeper& is_keeper) {
  for (pid_t child = 0; (child = find_child(WSTOPPED)) > 0;) {
    if (is_keeper(child)) ::kill(child, SIGCONT);
  }
  // A dead keeper is reaped by its own link, after which this is called again.
  for (pid_t child = 0; (child = find_child(WEXITED | WNOWAIT)) > 0 && !is_keeper(child);) {
    ::waitpid(child, nullptr, WNOHANG);
  }
}

bool kill(const os::ProcessId& lost_keeper, const IsKeeper& is_keeper, const IsClaimed& is_claimed) {
  const os::Pid host = os::own_pid();
  const auto is_orphan = [&](const os::ProcessEntry& entry) {
    return entry.parent == host && entry.id.start >= lost_keeper.start && !is_keeper(entry.id.pid) &&
           !is_claimed(entry);
  };
  kill_newest_children([&](os::Pid child) {
    const auto entry = os::inspect(child);
    return entry && is_orphan(*entry);
  });
  const auto found = os::with_descendants(os::process_table(), is_orphan);
  for (const auto& entry : found) {
    if (entry.parent == host && is_child(entry.id.pid)) {
      kill_child(entry.id.pid);
    } else {
      os::send(entry.id, {os::Signal::kill});
    }
  }
  reap(is_keeper);
  return !found.empty();
}

}  // namespace paddock::containment::orphans
