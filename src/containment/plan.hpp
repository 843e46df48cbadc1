#pragma once

#include <cstdint>
#include <paddock/status.hpp>
#include <string>

namespace paddock::containment {

/// How one range is to be held. The host chooses it, and the keeper carries it out.
struct Plan {
  Containment kind = Containment::process_group;
  std::string path{};              ///< The cgroup's folder, or the job's name.
  std::string manager{};           ///< The systemd manager's socket.
  std::string scope{};             ///< The unit to ask it for. Only the keeper learns where that lies.
  std::uint64_t memory_bytes = 0;  ///< 0 for no cap.
  std::uint32_t max_processes = 0;
  /// Where there is neither a cgroup nor a job, on POSIX: a random number that its members carry.
  std::uint64_t token = 0;

  [[nodiscard]] bool capped() const { return memory_bytes != 0 || max_processes != 0; }
};

/// What it proves when a keeper finds its range empty.
constexpr Proof proof_of(Containment kind) {
  return kind == Containment::process_group ? Proof::observed : Proof::kernel;
}

struct Usage {
  Duration cpu{};
  std::uint64_t peak_memory_bytes = 0;  ///< 0 if it is not known.
};

}  // namespace paddock::containment
