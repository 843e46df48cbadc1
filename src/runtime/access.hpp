#pragma once

#include <paddock/runtime.hpp>

namespace paddock::detail {

/// What the `paddock` program may do and a library may not, since it owns its process.
struct Access {
  /// Runs on the process's own descriptors and terminal. `on_suspend` gets the signal that stopped the
  /// command.
  static Result<Range> start_with_caller(Runtime& runtime, const Command& command, Callback<int> on_suspend);

  /// From now on, every child that is not a keeper is taken for the orphan of a keeper that was killed.
  static void adopt_orphans(Runtime& runtime);
  /// Call it on SIGCHLD.
  static void reap_orphans(Runtime& runtime);
  /// For this process alone: commands get the limit that it had.
  static void raise_descriptor_limit(Runtime& runtime);
};

}  // namespace paddock::detail
