#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/time_share.hpp"
#include "containment/orphans.hpp"
#include "range/keeper_pool.hpp"

namespace paddock::range {

/// What all the ranges of one runtime share.
struct Context {
  os::Loop& loop;
  KeeperPool keepers;
  Duration grace{};
  std::optional<Containment> containment{};
  bool reuse_keepers = false;
  /// Emptied when it is used, so that there is never a second note.
  std::function<void(std::string)> on_note{};
  /// The descriptor limit from before the host raised its own; 0 if it has not.
  std::uint64_t commands_descriptor_limit = 0;
  bool adopts_orphans = false;
  containment::orphans::IsClaimed is_claimed{};
  /// For doing a late keeper's work, which takes a reading of the process table. When thousands are late, the
  /// machine is only busy, and a reading for each would hold up the host for minutes.
  TimeShare stepping_in{};

  [[nodiscard]] containment::orphans::IsKeeper is_keeper() const {
    return [this](os::Pid pid) { return keepers.is_keeper(pid); };
  }
};

}  // namespace paddock::range
