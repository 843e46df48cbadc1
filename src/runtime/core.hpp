#pragma once

#include <mutex>
#include <paddock/runtime.hpp>

#include "runtime/host_executor.hpp"
#include "runtime/surveyors.hpp"
#include "work/registry.hpp"

namespace paddock::detail {

/// All of a runtime's state. Handles share it, so that they stay safe to use after `Runtime` is gone.
///
/// The host's code never runs under the lock, not even a destructor: it could call back in.
class Core {
 public:
  Core(RuntimeOptions options, std::filesystem::path keeper_hint);

  /// Queues a call into the host's code. Needs no lock.
  void call_host(std::function<void()> function) { executor_->post(std::move(function)); }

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
      executor->post([owner = std::make_shared<std::unique_ptr<T>>(kept)] { owner->reset(); });
    };
    return {new T(std::move(value)), hand_back};
  }

  /// Calls `ask` under the lock.
  template <class Ask>
  auto look_up(const Ask& ask) {
    const std::lock_guard lock(loop);
    return ask();
  }

  /// Whether the draft has to go through `send_to_survey`. Call both under the lock.
  template <class T>
  [[nodiscard]] bool needs_surveyor(const Draft<T>& draft) const {
    return !closed_ && (!draft.surveys.empty() || surveyors_.is_busy_with(draft.subject));
  }
  /// `done` gets the whole answer on the executor. It must come from `keep`.
  template <class T>
  void send_to_survey(Draft<T> draft, const std::shared_ptr<Callback<T>>& done) {
    const void* const subject = draft.subject;
    const auto kept = keep(std::move(draft));
    surveyors_.post(
        subject, [kept] { kept->value = kept->complete(); },
        [this, kept, done](std::shared_ptr<void> ticket) {
          call_host([kept, done, ticket = std::move(ticket)] { (*done)(std::move(kept->value)); });
        });
  }

  /// Call it without the lock.
  void shutdown();
  /// True in a child that the host has forked, which has a copy of the state but no thread and no range.
  [[nodiscard]] bool is_forked_copy() const { return os::own_pid() != host_pid_; }

 private:
  Callback<const work::Work&> announcer(Callback<JobInfo> tell);

  std::shared_ptr<HostExecutor> executor_;
  os::Pid host_pid_ = os::own_pid();
  std::once_flag shut_down_;
  bool closed_ = false;

 public:
  os::Loop loop;
  range::Defaults defaults;
  const Duration max_wait;
  range::Context context;
  work::IdCounter ids;
  work::LogStore logs;
  work::Registry registry;

 private:
  Surveyors surveyors_{loop};
};

}  // namespace paddock::detail
