#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/time_share.hpp"
#include "containment/orphans.hpp"
#include "engine/client.hpp"
#include "range/keeper_pool.hpp"

namespace paddock::range {

/// What all the ranges of one runtime share.
struct Context {
  os::Loop& loop;
  /// Starts keepers, and kills a lost keeper's orphans. These take turns, since a keeper that is being
  /// started looks like an orphan.
  os::Worker spawner{loop};
  /// Reads the process table for the loop.
  os::Worker scanner{loop};
  KeeperPool keepers;
  Duration grace{};
  bool reuse_keepers = false;
  /// Asked for the first keeper alone. If it gives none, the keeper's program is started.
  std::unique_ptr<NewKeeper> (*fork_keeper)(Containment) = nullptr;
  /// Emptied when it is used, so that there is never a second note.
  std::function<void(std::string)> on_note{};
  /// The descriptor limit from before the host raised its own; 0 if it has not.
  std::uint64_t commands_descriptor_limit = 0;
  bool adopts_orphans = false;
  /// The host calls `reap_orphans` on SIGCHLD, which continues them. Else each command must be watched for
  /// that.
  bool hears_of_stopped_keepers = false;
  containment::orphans::IsClaimed is_claimed{};
  /// The scanner's budget for doing a late keeper's work. When thousands are late, the machine is only busy,
  /// and a reading of the process table for each would take minutes.
  std::shared_ptr<TimeShare> stepping_in = std::make_shared<TimeShare>();

  /// From now on, the range of a keeper that is killed falls to this process, which ends it.
  void adopt_orphans() {
    adopts_orphans = containment::orphans::adopt();
    hears_of_stopped_keepers = adopts_orphans && containment::orphans::has_sigchld_handler();
  }
  /// One that somebody here waits for, and so no orphan.
  [[nodiscard]] bool is_own_child(os::Pid pid) const {
    return keepers.is_keeper(pid) || engine::is_running_client(pid);
  }
  void reap_orphans() const {
    if (adopts_orphans) containment::orphans::reap([this](os::Pid pid) { return is_own_child(pid); });
  }
};

}  // namespace paddock::range
