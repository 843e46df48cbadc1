#include "os/host/host.hpp"

namespace paddock::os {

// The allocators of musl and macOS have no such settings.
void share_one_heap() {}
void keep_freed_memory(int /*most_bytes*/) {}
void return_freed_memory() {}

}  // namespace paddock::os
