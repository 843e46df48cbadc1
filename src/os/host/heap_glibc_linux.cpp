#include <malloc.h>

#include "os/host/host.hpp"

namespace paddock::os {

void share_one_heap() { ::mallopt(M_ARENA_MAX, 1); }

}  // namespace paddock::os
