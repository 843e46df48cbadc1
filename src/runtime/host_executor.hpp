#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "os/thread/serial_queue.hpp"

namespace paddock::detail {

/// The way into the host's code. The host's executor is the host's code too, so it gets each function only
/// once the runtime's lock has been released. Thread-safe.
class HostExecutor : public std::enable_shared_from_this<HostExecutor> {
 public:
  using Task = std::function<void()>;

  /// Without an executor, the functions run on a thread of our own.
  explicit HostExecutor(std::function<void(Task)> executor);

  /// The functions reach the executor in the order of these calls.
  void post(Task task);
  /// Waits for what runs on our own thread.
  void drain();

 private:
  void hand_over();

  std::function<void(Task)> executor_;
  std::unique_ptr<os::SerialQueue> own_thread_;
  std::mutex queue_mutex_;
  std::deque<Task> queue_;
  /// Recursive, since an executor that drops a function runs destructors, which may post.
  std::recursive_mutex handing_over_;
};

}  // namespace paddock::detail
