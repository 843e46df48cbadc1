#include "runtime/host_executor.hpp"

#include "os/loop/loop.hpp"

namespace paddock::detail {

HostExecutor::HostExecutor(std::function<void(Task)> executor) : executor_(std::move(executor)) {
  if (executor_) return;
  own_thread_ = std::make_unique<os::SerialQueue>();
  executor_ = std::bind_front(&os::SerialQueue::post, own_thread_.get());
}

void HostExecutor::post(Task task) {
  {
    const std::lock_guard lock(queue_mutex_);
    queue_.push_back(std::move(task));
  }
  os::when_unlocked([self = shared_from_this()] { self->hand_over(); });
}

void HostExecutor::hand_over() {
  const std::lock_guard in_order(handing_over_);
  while (true) {
    std::unique_lock lock(queue_mutex_);
    if (queue_.empty()) return;
    Task task = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    executor_(std::move(task));
  }
}

void HostExecutor::drain() {
  if (own_thread_) own_thread_->drain();
}

}  // namespace paddock::detail
