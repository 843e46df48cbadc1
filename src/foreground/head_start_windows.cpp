#include "foreground/head_start.hpp"

namespace paddock::foreground {

// Windows has no fork.
void give_head_start(range::Request& /*request*/) {}
std::optional<Status> await_plain_end(range::Request& /*request*/,
                                      const std::function<bool()>& /*is_followed*/) {
  return std::nullopt;
}

}  // namespace paddock::foreground
