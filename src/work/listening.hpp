#pragma once

#include <algorithm>

#include "work/work.hpp"

namespace paddock::work {

/// Whether `port` is among them. 0 stands for any.
template <class Ports>
bool has_port(const Ports& ports, std::uint16_t port) {
  return port == 0 ? !ports.empty() : std::ranges::find(ports, port) != ports.end();
}

/// The port whose mere presence among a range's answers this wait.
inline std::optional<std::uint16_t> awaited_port(const ReadOptions& options) {
  return options.fresh ? std::nullopt : options.until_port;
}

/// Holds once a process of the range has been seen to listen on `until_port`, or once that cannot be seen or
/// cannot come. Null without a port.
ConditionPtr listening(const WorkPtr& work, const ReadOptions& options);
/// Holds after one look: with `listening` if the range has any port, and otherwise with `finished`.
ConditionPtr look_for_ports(const WorkPtr& work);

}  // namespace paddock::work
