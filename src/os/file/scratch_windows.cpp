#include "os/file/scratch.hpp"

namespace paddock::os {

// Only watched shells have scratch folders, and no shell is watched here.
void sweep_scratch() {}

}  // namespace paddock::os
