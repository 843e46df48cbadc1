#pragma once

// Job objects. The host makes one for each range, and the keeper opens it by name. Either can empty it, and
// the system does once both are dead.

#include <optional>
#include <paddock/error.hpp>
#include <string>
#include <vector>

#include "os/process/process.hpp"

namespace paddock::containment::job {

/// These fail with `containment_unavailable`.
Result<os::Handle> create(const std::string& name);
Result<os::Handle> open(const std::string& name);

struct Account {
  std::uint32_t active_processes = 0;
  Duration cpu{};
};
/// Nothing if it cannot be read.
std::optional<Account> account(const os::Handle& job);

struct Member {
  os::Pid pid = 0;
  os::Handle process{};  ///< Empty if we may not open it.
};
std::vector<Member> members(const os::Handle& job);

/// Begins to end them all, nested jobs too. They are not yet gone when it returns.
void kill(const os::Handle& job);

}  // namespace paddock::containment::job
