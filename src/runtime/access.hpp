#pragma once

#include <paddock/runtime.hpp>

namespace paddock::detail {

/// What the `paddock` program may do and a library may not, since it owns its process.
struct Access {
  /// Runs on the process's own descriptors and terminal. It does not wait for the start, so that one which
  /// stalls can be stopped: `on_start` tells how it went. `on_suspend` gets the signal that stopped the
  /// command.
  static Result<Range> start_with_caller(Runtime& runtime, const Command& command,
                                         Callback<Result<void>> on_start, Callback<int> on_suspend);
  static void stop(Range& range, StopCause cause);

  // These are for before the first command.
  /// Commands run in the folder that has the present one's path, whatever becomes of the present one.
  static void pin_folder(Runtime& runtime);
  /// From now on, the range of a keeper that is killed falls to this process, which ends it.
  static void adopt_orphans(Runtime& runtime);
  /// For this process alone: commands get the limit that it had.
  static void raise_descriptor_limit(Runtime& runtime);

  /// Call it on SIGCHLD.
  static void reap_orphans(Runtime& runtime);
};

}  // namespace paddock::detail
