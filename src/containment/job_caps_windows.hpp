#pragma once

// Caps on a job object. Each is read back, since Wine accepts limits that it does not keep. Setting one fails
// with `cap_unenforceable`.

#include <paddock/error.hpp>

#include "os/system/handle.hpp"

namespace paddock::containment::job {

/// Makes further starts fail.
Result<void> cap_processes(const os::Handle& job, std::uint32_t count);

/// Of committed memory. 0 if it is not known.
std::uint64_t peak_memory(const os::Handle& job);

/// A job's plain memory limit would only fail allocations. This one lets them be, and tells the job's
/// `Monitor`, by the one kind of message that is never lost.
Result<void> cap_memory(const os::Handle& job, std::uint64_t bytes);

}  // namespace paddock::containment::job
