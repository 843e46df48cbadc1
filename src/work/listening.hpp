#pragma once

#include <algorithm>

#include "range/live_range.hpp"
#include "work/condition.hpp"

namespace paddock::work {

/// Called under the lock.
using Members = std::function<Deferred<os::ProcessTable>()>;

/// Whether `port` is among them. 0 stands for any.
template <class Ports>
bool has_port(const Ports& ports, std::uint16_t port) {
  return port == 0 ? !ports.empty() : std::ranges::find(ports, port) != ports.end();
}

/// Holds once a process of the range has been seen to listen on that port.
ConditionPtr listening(range::Context& context, Members members, std::uint16_t port);

}  // namespace paddock::work
