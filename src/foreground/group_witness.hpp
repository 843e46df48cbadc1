#pragma once

#include "os/process/process.hpp"

namespace paddock::foreground {

/// Tells a signal that was sent to our whole process group from one that was sent to us alone. The kernel
/// does not say, so this is an idle process in that group.
class GroupWitness {
 public:
  GroupWitness();
  GroupWitness(const GroupWitness&) = delete;
  GroupWitness& operator=(const GroupWitness&) = delete;
  ~GroupWitness();

  /// Whether it has got that signal since it was last asked. False if there is no witness, as on Windows.
  bool has_seen(int signal);

 private:
  os::ProcessId process_;
  os::Handle channel_;
};

}  // namespace paddock::foreground
