#pragma once

#include <memory>
#include <vector>

#include "containment/tracker.hpp"
#include "keeper/host_link.hpp"

namespace paddock::keeper {

class Pseudoconsole;

/// Starts commands, and holds what the system ties to the process that started one.
class Spawner {
 public:
  /// Sends `Spawned` before the program can run. A failure means that it has not run. On POSIX, a start
  /// that stalls is aborted by an order, the deadline or the death of the host.
  Result<containment::Leader> spawn(const wire::Launch& order, std::vector<os::Handle> handles,
                                    os::Native boundary, HostLink& host);
  void resize(wire::TerminalSize size);
  /// Hangs up the terminal, where the keeper holds it. Does not wait.
  void hang_up();
  /// The range is empty.
  void release();

 private:
  std::shared_ptr<Pseudoconsole> console_;  ///< Windows only.
};

}  // namespace paddock::keeper
