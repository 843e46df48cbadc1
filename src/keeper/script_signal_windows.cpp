#include "keeper/script_signal.hpp"

namespace paddock::keeper {

// There are no signals to send.
SignalRoute route_through_shell(os::Pid /*leader*/, const std::filesystem::path& /*shell*/,
                                os::Signal /*signal*/) {
  return {};
}

}  // namespace paddock::keeper
