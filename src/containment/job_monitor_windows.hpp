#pragma once

#include <atomic>
#include <memory>
#include <paddock/error.hpp>
#include <thread>

#include "os/system/handle.hpp"

namespace paddock::containment::job {

/// Takes a job's messages, of which there can be only one reader. It kills the job when that passes its
/// memory cap, and looks at each new member.
class Monitor {
 public:
  /// The job must outlive it.
  static Result<std::unique_ptr<Monitor>> start(const os::Handle& job, bool has_memory_cap);
  Monitor(os::Native job, os::Handle port, bool has_memory_cap);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor();

  [[nodiscard]] bool has_memory_cap() const { return has_memory_cap_; }
  /// True before any process has died of it.
  [[nodiscard]] bool has_passed_memory_cap() const { return has_passed_memory_cap_; }
  /// One that has ended before it could be looked at is missed.
  [[nodiscard]] bool has_seen_packaged_member() const { return has_seen_packaged_member_; }

 private:
  void listen(os::Native job);

  os::Handle port_;
  const bool has_memory_cap_;
  std::atomic<bool> has_passed_memory_cap_ = false;
  std::atomic<bool> has_seen_packaged_member_ = false;
  std::thread listener_;  ///< A port cannot be waited for together with other handles.
};

/// As a program from the Store is. The system starts the children of such a one outside its job.
bool is_packaged(const os::Handle& process);

}  // namespace paddock::containment::job
