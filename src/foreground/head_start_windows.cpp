#include "foreground/head_start.hpp"

namespace paddock::foreground {

// Windows has no fork.
void give_head_start(range::Request& /*request*/) {}
std::optional<Status> await_quick_end(range::Request& /*request*/) { return std::nullopt; }

}  // namespace paddock::foreground
