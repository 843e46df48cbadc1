#pragma once

#include <paddock/status.hpp>

#include "range/keeper_link.hpp"

namespace paddock::foreground {

/// Makes a keeper that is a fork of this process, which saves the start of the keeper's program. The process
/// must have only one thread. Null if that containment needs the program, or if the system refuses something.
std::unique_ptr<range::NewKeeper> fork_keeper(Containment kind);

}  // namespace paddock::foreground
