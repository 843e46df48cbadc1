#pragma once

// Caps on a job object. Each is read back, since Wine accepts limits that it does not keep. Setting one fails
// with `cap_unenforceable`.

#include <atomic>
#include <memory>
#include <paddock/error.hpp>
#include <thread>

#include "os/system/handle.hpp"

namespace paddock::containment::job {

/// Makes further starts fail.
Result<void> cap_processes(const os::Handle& job, std::uint32_t count);

/// Of committed memory. 0 if it is not known.
std::uint64_t peak_memory(const os::Handle& job);

/// Kills the job once its committed memory passes the cap. A job's plain memory limit would only fail
/// allocations. A notification limit lets them be, and its message is the one kind that is never lost.
class MemoryCap {
 public:
  /// The job must outlive it.
  static Result<std::unique_ptr<MemoryCap>> set(const os::Handle& job, std::uint64_t bytes);
  MemoryCap(os::Native job, os::Handle port);
  MemoryCap(const MemoryCap&) = delete;
  MemoryCap& operator=(const MemoryCap&) = delete;
  ~MemoryCap();

  /// True before any process has died of it.
  [[nodiscard]] bool was_passed() const { return passed_; }

 private:
  void await_notification(os::Native job);

  os::Handle port_;
  std::atomic<bool> passed_ = false;
  std::thread listener_;  ///< A port cannot be waited for together with other handles.
};

}  // namespace paddock::containment::job
