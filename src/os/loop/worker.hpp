#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "os/loop/loop.hpp"
#include "os/thread/serial_queue.hpp"

namespace paddock::os {

/// Does what may block, one task after another, so that neither the loop nor its lock waits for it. By
/// default its thread lives only while there are tasks.
///
/// A task that is stuck, as on a hung mount, outlives its runtime. So it holds copies and weak pointers, and
/// reaches the runtime's state only through the gate.
class Worker {
 public:
  class Gate {
   public:
    /// Calls `body` under the loop's lock. False, without the call, once the worker is closed.
    bool enter(const std::function<void()>& body);
    /// The same, and false too if `target` is gone.
    template <class Target, class Body>
    bool enter(const std::weak_ptr<Target>& target, const Body& body) {
      bool reached = false;
      enter([&] {
        const auto alive = target.lock();
        reached = alive != nullptr;
        if (reached) body(*alive);
      });
      return reached;
    }

   private:
    friend class Worker;
    std::mutex one_task_;
    std::mutex open_;
    Loop* loop_ = nullptr;
  };
  using Task = std::function<void(Gate&)>;

  explicit Worker(Loop& loop, SerialQueue::Thread thread = SerialQueue::Thread::on_demand);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { close({}); }

  void post(const Task& task);
  /// Gives the tasks until then to finish, and shuts the gate. Call it without the lock.
  void close(Clock::time_point give_up_at);

 private:
  Loop& loop_;
  std::shared_ptr<Gate> gate_ = std::make_shared<Gate>();
  SerialQueue queue_;
};

}  // namespace paddock::os
