#include "foreground/fork_keeper.hpp"

namespace paddock::foreground {

// Windows has no fork.
std::unique_ptr<range::NewKeeper> fork_keeper(Containment /*kind*/) { return nullptr; }

}  // namespace paddock::foreground
