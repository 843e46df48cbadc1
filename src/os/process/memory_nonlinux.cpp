#include "os/process/memory.hpp"

namespace paddock::os {

int own_sacrifice_rank() { return 0; }
void set_sacrifice_rank(Pid /*pid*/, int /*rank*/) {}
std::uint64_t memory_kills() { return 0; }

}  // namespace paddock::os
