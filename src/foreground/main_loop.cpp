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

// What a task has captured may post another from its destructor.
void MainLoop::drop_tasks() {
  while (!take_tasks().empty()) {
  }
}

std::vector<std::function<void()>> MainLoop::take_tasks() {
  const std::lock_guard lock(mutex_);
  return std::exchange(tasks_, {});
}

void MainLoop::run(const std::function<void(Notice)>& on_notice) {
  while (!quitting_) {
    for (const Notice notice : wait()) on_notice(notice);
    for (const auto& task : take_tasks()) task();
  }
}

}  // namespace paddock::foreground
