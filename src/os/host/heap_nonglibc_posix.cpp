#include "os/host/host.hpp"

namespace paddock::os {

// The allocators of musl and macOS make none for a thread.
void share_one_heap() {}

}  // namespace paddock::os
