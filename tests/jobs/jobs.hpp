#pragma once

#include <deque>
#include <mutex>
#include <paddock/paddock.hpp>
#include <stdexcept>

#include "support/support.hpp"

namespace paddock::test {

inline const std::string limit_message = "background job limit reached for this owner (limit: 10)";

/// Throws the error's message if there is no value.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

template <class T>
Error refusal(const Result<T>& result) {
  if (result) throw std::runtime_error("it was not refused");
  return result.error();
}

/// A runtime with counters of its own, whose callbacks run only when the test says so.
class App {
  TempFolder state_;
  std::mutex mutex_;
  std::deque<std::function<void()>> callbacks_;

 public:
  explicit App(RuntimeOptions options = {.grace = 100ms}) : runtime(completed(std::move(options))) {}
  App(const App&) = delete;
  App& operator=(const App&) = delete;
  ~App() {
    runtime.shutdown();
    // What they refer to may be gone.
    callbacks_.clear();
  }

  Job start(const std::string& owner = "me") { return must(runtime.start_job(owner, {.kind = "subagent"})); }

  void run_callbacks() {
    while (true) {
      std::unique_lock lock(mutex_);
      if (callbacks_.empty()) return;
      const auto callback = std::move(callbacks_.front());
      callbacks_.pop_front();
      lock.unlock();
      callback();
    }
  }

  Runtime runtime;

 private:
  RuntimeOptions completed(RuntimeOptions options) {
    if (options.state_folder.empty()) options.state_folder = state_.path();
    options.executor = [this](std::function<void()> callback) {
      const std::lock_guard lock(mutex_);
      callbacks_.push_back(std::move(callback));
    };
    return options;
  }
};

/// `killed (timeout)`
inline std::string outcome(const JobInfo& job) {
  return std::string(name(job.status.state)) +
         (job.status.reason.empty() ? "" : " (" + job.status.reason + ")");
}

}  // namespace paddock::test
