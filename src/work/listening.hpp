#pragma once

#include <algorithm>

#include "work/work.hpp"

namespace paddock::work {

/// Whether `port` is among them. 0 stands for any.
template <class Ports>
bool has_port(const Ports& ports, std::uint16_t port) {
  return port == 0 ? !ports.empty() : std::ranges::find(ports, port) != ports.end();
}

/// Holds once a process of the range has been seen to listen on that port. Null without one.
ConditionPtr listening(const WorkPtr& work, std::optional<std::uint16_t> port);

}  // namespace paddock::work
