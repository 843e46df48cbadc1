#include "containment/orphans.hpp"

namespace paddock::containment::orphans {

// No process can ask for orphans here.
bool adopt() { return false; }
bool has_sigchld_handler() { return false; }
void reap(const IsKeeper& /*is_keeper*/) {}
bool kill(const os::ProcessId& /*lost_keeper*/, const IsKeeper& /*is_keeper*/,
          const IsClaimed& /*is_claimed*/) {
  return false;
}

}  // namespace paddock::containment::orphans
