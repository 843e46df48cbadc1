#include "engine/client.hpp"

namespace paddock::engine {

// No stand-in is installed here, so there is never a claim to ask about.
Answer run_client(const Words& /*argv*/, const Words& /*environment*/, Duration /*limit*/,
                  os::Native /*called_off*/) {
  return {};
}

bool is_running_client(os::Pid /*pid*/) { return false; }

}  // namespace paddock::engine
