#include "foreground/main_loop.hpp"

#include <utility>

namespace paddock::foreground {

void MainLoop::post(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  if (tasks_.size() == 1) wake();
}

void MainLoop::quit() {
  post([this] { quitting_ = true; });
}

void MainLoop::run(const std::function<void(Notice)>& on_notice) {
  while (!quitting_) {
    for (const Notice notice : wait()) on_notice(notice);
    std::unique_lock lock(mutex_);
    const auto tasks = std::exchange(tasks_, {});
    lock.unlock();
    for (const auto& task : tasks) task();
  }
}

}  // namespace paddock::foreground
