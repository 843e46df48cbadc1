#include "os/loop/worker.hpp"

#include <system_error>

namespace paddock::os {

bool Worker::Gate::enter(const std::function<void()>& body) {
  const std::lock_guard open(open_);
  if (loop_ == nullptr) return false;
  const std::lock_guard lock(*loop_);
  body();
  return true;
}

Worker::Worker(Loop& loop, SerialQueue::Thread thread) : loop_(loop), queue_(thread) { gate_->loop_ = &loop; }

void Worker::post(const Task& task) {
  const auto run = [gate = gate_, task] {
    const std::lock_guard alone(gate->one_task_);
    task(*gate);
  };
  try {
    queue_.post(run);
  } catch (const std::system_error&) {
    // The machine is out of threads, and this may be part of the stop that frees some. The loop lends its
    // own.
    loop_.post([run] { when_unlocked(run); });
  }
}

void Worker::close(Clock::time_point give_up_at) {
  const bool finished = queue_.wait_below(1, until(give_up_at));
  {
    const std::lock_guard open(gate_->open_);
    gate_->loop_ = nullptr;
  }
  if (finished && queue_.wait_below(1, {})) queue_.drain();
}

}  // namespace paddock::os
