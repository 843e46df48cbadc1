// Only sparing asks, and nothing can be let out of a job.

#include "os/process/sockets.hpp"

namespace paddock::os {

std::vector<LocalSocket> LocalSockets::of(const ProcessId& /*process*/) { return {}; }
Pid listener_at(const std::string& /*path*/) { return 0; }
std::set<std::uint16_t> ports_reached_by(const ProcessId& /*process*/) { return {}; }

}  // namespace paddock::os
