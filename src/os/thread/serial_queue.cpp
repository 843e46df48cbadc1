#include "os/thread/serial_queue.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "os/thread/thread.hpp"

namespace paddock::os {

struct SerialQueue::State {
  std::mutex mutex;
  std::condition_variable work;
  std::condition_variable progress;
  std::deque<std::function<void()>> tasks;
  std::size_t unfinished = 0;
  std::thread thread;
  bool running = false;
  bool closing = false;

  void run() {
    std::unique_lock lock(mutex);
    while (true) {
      work.wait(lock, [&] { return closing || !tasks.empty(); });
      if (tasks.empty()) break;
      auto task = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      task();
      task = nullptr;  // What it captured may post from a destructor.
      lock.lock();
      --unfinished;
      progress.notify_all();
    }
    running = false;
  }

  /// Call it under the lock. A thread that is on its way out is joined: detached, winpthreads would give its
  /// record to the next thread while it still writes to it.
  void release_thread() {
    if (!thread.joinable()) return;
    if (running) return thread.detach();
    thread.join();
  }
};

SerialQueue::SerialQueue(Thread thread) : state_(std::make_shared<State>()) {
  const std::lock_guard lock(state_->mutex);
  state_->closing = thread == Thread::on_demand;
  if (thread == Thread::lasting) start(state_);
}

void SerialQueue::start(const std::shared_ptr<State>& state) {
  state->release_thread();
  state->thread = start_thread([state] { state->run(); });
  state->running = true;
}

SerialQueue::~SerialQueue() {
  const std::lock_guard lock(state_->mutex);
  state_->closing = true;
  state_->work.notify_one();
  state_->release_thread();
}

void SerialQueue::post(std::function<void()> task) {
  const auto state = state_;  // The task may destroy this queue before the last line.
  {
    const std::lock_guard lock(state->mutex);
    if (!state->running) start(state);
    state->tasks.push_back(std::move(task));
    ++state->unfinished;
  }
  state->work.notify_one();
}

bool SerialQueue::wait_below(std::size_t limit, std::chrono::milliseconds patience) {
  std::unique_lock lock(state_->mutex);
  return state_->progress.wait_for(lock, patience, [&] { return state_->unfinished < limit; });
}

void SerialQueue::drain() {
  std::unique_lock lock(state_->mutex);
  state_->closing = true;
  state_->work.notify_one();
  if (!state_->thread.joinable() || state_->thread.get_id() == std::this_thread::get_id()) return;
  std::thread thread = std::move(state_->thread);
  lock.unlock();
  thread.join();
}

}  // namespace paddock::os
