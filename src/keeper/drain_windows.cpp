#include "keeper/drain.hpp"

namespace paddock::keeper {

// The host's ends are tied to its completion port, so the keeper can only hold them open.
void drain_meanwhile(const std::vector<os::Handle>& /*readers*/) {}
// Nothing is spared.
void leave_drain_behind(const std::vector<os::Handle>& /*readers*/, os::Pid /*spared*/) {}

std::shared_ptr<void> spool_meanwhile(const std::vector<os::Handle>& /*readers*/,
                                      std::string_view /*output_so_far*/) {
  return nullptr;
}

}  // namespace paddock::keeper
