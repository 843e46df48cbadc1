// A keeper holds a lock on its cgroup for as long as it lives. So one that can be locked has been abandoned,
// whichever pid namespace its keeper was in.

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "containment/cgroup_tree.hpp"
#include "containment/range_view.hpp"
#include "containment/scope_linux.hpp"
#include "os/system/posix.hpp"

namespace paddock::containment {
namespace {

/// For all together. What outlasts it is dying, and is removed by a later start.
constexpr Duration time_to_die{500};

struct Abandoned {
  std::string folder;
  os::Handle lock;
  os::ProcessTable members;
};

void kill_abandoned_in(const std::string& parent, std::vector<Abandoned>& killed) {
  for (auto& folder : cgroup::children(parent)) {
    if (!cgroup::is_paddocks(cgroup::name(folder))) continue;
    if (folder.ends_with(".scope")) {
      kill_abandoned_in(folder, killed);
      scope::remove_if_unmanaged(folder);
      continue;
    }
    os::Handle lock = os::open_file(folder, O_RDONLY | O_DIRECTORY);
    struct stat facts{};
    if (::fstat(lock.fd(), &facts) != 0 || facts.st_uid != ::geteuid() ||
        ::flock(lock.fd(), LOCK_EX | LOCK_NB) != 0) {
      continue;
    }
    // A living keeper may have let go of this one, and made another by the same name.
    if (!os::names_file(folder, lock)) continue;
    os::ProcessTable members;
    cgroup::add_members(folder, members);
    cgroup::kill(folder);
    killed.push_back({std::move(folder), std::move(lock), std::move(members)});
  }
}

/// A process leaves its cgroup a moment before it is dead.
bool try_to_finish(const Abandoned& killed) {
  if (!cgroup::remove(killed.folder) && errno == EBUSY) return false;
  return std::ranges::none_of(killed.members, [](const auto& entry) { return os::is_alive(entry.id); });
}

}  // namespace

bool sweep_abandoned() {
  std::vector<Abandoned> killed;
  if (const auto own = cgroup::of(os::own_pid())) kill_abandoned_in(*own, killed);
  if (const auto tree = scope::managers_tree()) {
    kill_abandoned_in(*tree + "/app.slice", killed);
    kill_abandoned_in(*tree, killed);  // Where scopes were before systemd 247.
  }
  const auto give_up_at = std::chrono::steady_clock::now() + time_to_die;
  for (const Abandoned& one : killed) {
    while (!try_to_finish(one) && std::chrono::steady_clock::now() < give_up_at) {
      std::this_thread::sleep_for(Duration(1));
    }
    if (const std::string above = cgroup::parent(one.folder); cgroup::is_paddocks(cgroup::name(above))) {
      scope::remove_if_unmanaged(above);
    }
  }
  return !killed.empty();
}

}  // namespace paddock::containment
