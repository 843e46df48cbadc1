#pragma once

#include <vector>

#include "containment/hold.hpp"
#include "keeper/host_link.hpp"

namespace paddock::keeper {

/// Starts commands, and holds what the system ties to the process that started one.
class Spawner {
 public:
  /// Sends `Spawned` before the program can run. A failure means that it has not run.
  Result<containment::Leader> spawn(const wire::Launch& order, std::vector<os::Handle> handles,
                                    os::Native birthplace, HostLink& host);
  void resize(wire::TerminalSize size);
  /// The range is empty.
  void release();

 private:
  [[maybe_unused]] void* console_ = nullptr;  ///< Windows' pseudoconsole.
};

}  // namespace paddock::keeper
