#include "containment/orphans.hpp"

namespace paddock::containment::orphans {

bool adopt() { return false; }
void tend(const IsKeeper& /*is_keeper*/) {}
bool kill(const os::ProcessId& /*lost_keeper*/, const IsKeeper& /*is_keeper*/) { return false; }

}  // namespace paddock::containment::orphans
