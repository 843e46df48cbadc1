#include <malloc.h>

#include "os/host/host.hpp"

namespace paddock::os {

void share_one_heap() { ::mallopt(M_ARENA_MAX, 1); }

void keep_freed_memory(int most_bytes) { ::mallopt(M_TRIM_THRESHOLD, most_bytes); }

void return_freed_memory() { ::malloc_trim(0); }

}  // namespace paddock::os
