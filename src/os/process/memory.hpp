#pragma once

// Whom the kernel kills when memory runs out. Only Linux lets us choose, or tells.

#include <cstdint>

#include "os/process/process.hpp"

namespace paddock::os {

/// From -1000 to 1000: the higher, the sooner. Children inherit it.
int own_sacrifice_rank();
void set_sacrifice_rank(Pid pid, int rank);

/// How many processes the whole machine has lost in that way.
std::uint64_t memory_kills();

}  // namespace paddock::os
