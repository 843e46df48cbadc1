#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "os/process/process.hpp"

namespace paddock::os {

struct LocalSocket {
  std::uint64_t id = 0;
  std::uint64_t peer = 0;  ///< The id of the other end, or 0.
  /// Of a listener, and of each connection that it has accepted. An abstract name lacks its leading NUL.
  std::string path{};
  std::string peers_path{};
  bool listens = false;
};

/// Who is connected to whom, at about one moment.
class LocalSockets {
 public:
  /// A process that we may not inspect shows none.
  std::vector<LocalSocket> of(const ProcessId& process);

 private:
  std::optional<std::map<std::uint64_t, LocalSocket>> all_;  ///< Where the kernel lists them only together.
};

/// The process that listens there, found by connecting to it. 0 if that is not known.
Pid listener_at(const std::string& path);

/// The far ports of its TCP connections. Linux only.
std::set<std::uint16_t> ports_reached_by(const ProcessId& process);

}  // namespace paddock::os
