#pragma once

#include <condition_variable>
#include <mutex>
#include <paddock/runtime.hpp>

#include "jobs/table.hpp"
#include "os/thread/serial_queue.hpp"
#include "range/ranges.hpp"
#include "terminal/table.hpp"

namespace paddock::detail {

/// All of a runtime's state. Handles share it, so that they stay safe to use after `Runtime` is gone.
///
/// The host's code never runs under the lock, not even a destructor: it could call back in.
class Core {
 public:
  Core(RuntimeOptions options, std::filesystem::path keeper_hint);

  /// Queues a call into the host's code. Needs no lock.
  void call_host(std::function<void()> function) { executor_(std::move(function)); }

  /// Wraps one of the host's functions so that it can be called, and dropped, under the lock.
  template <class... Arguments>
  std::function<void(Arguments...)> from_host(std::function<void(Arguments...)> function) {
    if (!function) return nullptr;
    return [this, kept = keep(std::move(function))](Arguments... arguments) {
      call_host([kept, ... copies = std::decay_t<Arguments>(std::move(arguments))]() mutable {
        (*kept)(std::move(copies)...);
      });
    };
  }
  /// Shares something of the host's, and has the executor destroy it.
  template <class T>
  std::shared_ptr<T> keep(T value) {
    // The task owns it, in case an executor that is closing drops the task.
    const auto hand_back = [executor = executor_](T* kept) {
      executor([owner = std::make_shared<std::unique_ptr<T>>(kept)] { owner->reset(); });
    };
    return {new T(std::move(value)), hand_back};
  }

  /// Call it without the lock.
  void shutdown();
  /// True in a child that the host has forked, which has a copy of the state but no thread and no range.
  [[nodiscard]] bool is_forked_copy() const { return os::own_pid() != host_pid_; }

 private:
  std::shared_ptr<os::SerialQueue> own_executor_;
  std::function<void(std::function<void()>)> executor_;
  os::Pid host_pid_ = os::own_pid();
  std::once_flag shut_down_;

 public:
  os::Loop loop;
  const std::string shell;
  range::Context context;
  range::Ranges ranges;
  owners::IdCounter ids;
  jobs::Table jobs;
  terminal::Table terminals{ids};
};

}  // namespace paddock::detail
