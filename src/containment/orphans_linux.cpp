#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <optional>

#include "containment/children_linux.hpp"
#include "containment/orphans.hpp"
#include "containment/subreaper.hpp"
#include "os/process/proc_linux.hpp"
#include "os/process/traces.hpp"

namespace paddock::containment::orphans {
namespace {

/// The pid of a child in that state, 0 if there is none, and -1 if there is no child at all.
pid_t find_child(int state) {
  siginfo_t change{};
  return ::waitid(P_ALL, 0, &change, state | WNOHANG) == 0 ? change.si_pid : -1;
}

/// A host can be born with children, as after `exec paddock mcp 2> >(cat)`. Their orphans fall to it too, and
/// are not its to kill. So it lowers a hard limit that Linux has not enforced since 2.4: all that it starts
/// from then on inherits that mark, and no earlier process has it.
std::optional<rlim_t> mark;

bool set_mark() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_LOCKS, &limit) != 0 || limit.rlim_max == 0) return false;
  mark = std::min<rlim_t>(limit.rlim_max, 1U << 30) - 1;
  limit = {std::min(limit.rlim_cur, *mark), *mark};
  return ::setrlimit(RLIMIT_LOCKS, &limit) == 0;
}

bool descends_from_a_keeper(os::Pid pid) {
  rlimit limit{};
  return !mark ||
         (::prlimit(static_cast<pid_t>(pid), RLIMIT_LOCKS, nullptr, &limit) == 0 && limit.rlim_max == *mark);
}

/// With the host's children that /proc hides.
os::ProcessTable table_with_hidden_children() {
  os::ProcessTable table = os::process_table();
  if (const auto host = os::inspect(os::own_pid())) {
    for (auto& child : os::children(host->id)) {
      if (child.unreadable) table.push_back(std::move(child));
    }
  }
  return table;
}

}  // namespace

bool adopt() {
  // Once, or a keeper of ours would be taken for a child that we were born with.
  static const bool adopts =
      (find_child(WEXITED | WNOWAIT) < 0 || set_mark()) && SubreaperTracker::enable(true);
  return adopts;
}

bool has_sigchld_handler() {
  struct sigaction action{};
  return ::sigaction(SIGCHLD, nullptr, &action) == 0 && (action.sa_flags & SA_SIGINFO) != 0;
}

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
  const auto is_marked_by_another = [&](os::Pid pid) {
    const os::Pid keeper = os::author_of_mark(pid);
    return keeper != 0 && keeper != lost_keeper.pid && is_keeper(keeper);
  };
  const auto is_orphan = [&](const os::ProcessEntry& entry) {
    return entry.parent == host && (entry.unreadable || entry.id.start >= lost_keeper.start) &&
           !is_keeper(entry.id.pid) && descends_from_a_keeper(entry.id.pid) && !is_claimed(entry) &&
           !is_marked_by_another(entry.id.pid);
  };
  kill_newest_children([&](os::Pid child) {
    const auto entry = os::inspect(child);
    return entry && is_orphan(*entry);
  });
  const auto found = os::with_descendants(table_with_hidden_children(), is_orphan);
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
