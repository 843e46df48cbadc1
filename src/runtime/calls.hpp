#pragma once

// The two ways in which the host can wait for a `Call`, and the kind of call that most are.

#include <condition_variable>
#include <memory>
#include <paddock/callback.hpp>

#include "base/call.hpp"
#include "base/cancellable.hpp"
#include "runtime/core.hpp"

namespace paddock::detail {

/// Waits for a condition, and then answers.
template <class T>
class WaitCall final : public Call<T> {
 public:
  WaitCall(std::function<work::ConditionPtr()> begin, std::function<Draft<T>(WaitEnd)> answer,
           std::function<void()> on_abandon)
      : begin_(std::move(begin)), answer_(std::move(answer)), on_abandon_(std::move(on_abandon)) {}

  Draft<T> take() override { return answer_(why_); }
  void abandon() override {
    wait_ = {};
    if (on_abandon_) on_abandon_();
  }

 private:
  void start() override {
    auto condition = begin_();
    if (!condition) return this->ready();
    wait_.begin(std::move(condition), [this](WaitEnd why) {
      why_ = why;
      this->ready();
    });
  }

  std::function<work::ConditionPtr()> begin_;
  std::function<Draft<T>(WaitEnd)> answer_;
  std::function<void()> on_abandon_;
  work::Wait wait_;
  WaitEnd why_ = WaitEnd::finished;
};

/// All three run under the lock. `begin` does what was asked, and gives what to wait for, or null if it
/// failed.
template <class T>
std::unique_ptr<Call<T>> wait_call(std::function<work::ConditionPtr()> begin,
                                   std::function<Draft<T>(WaitEnd)> answer,
                                   std::function<void()> on_abandon = {}) {
  return std::make_unique<WaitCall<T>>(std::move(begin), std::move(answer), std::move(on_abandon));
}

template <class T>
T wait_for(Core& core, std::unique_ptr<Call<T>> call) {
  struct Bell {
    std::mutex mutex;
    std::condition_variable rung;
    bool ready = false;
  };
  const auto bell = std::make_shared<Bell>();
  const auto ring = [bell] {
    std::unique_lock lock(bell->mutex);
    bell->ready = true;
    lock.unlock();
    bell->rung.notify_one();
  };
  {
    const std::lock_guard lock(core.loop);
    // Woken any earlier, the caller would only find the lock taken.
    call->begin([ring] { os::when_unlocked(ring); });
  }
  {
    std::unique_lock lock(bell->mutex);
    bell->rung.wait(lock, [&] { return bell->ready; });
  }
  return core.look_up([&] { return std::exchange(call, nullptr)->take(); }).complete();
}

template <class T>
class CallbackCall final : public Cancellable {
 public:
  CallbackCall(std::shared_ptr<Core> core, std::unique_ptr<Call<T>> call, Callback<T> done)
      : core_(std::move(core)), call_(std::move(call)), done_(std::move(done)) {}

  static Pending begin(const std::shared_ptr<CallbackCall>& self) {
    const std::lock_guard lock(self->core_->loop);
    // The call holds us through this function, and we hold the call, until it is ready or cancelled.
    self->call_->begin([held = self]() mutable {
      Core& core = *held->core_;
      core.call_host([ready = std::move(held)] { ready->deliver(); });
    });
    return Pending(self);
  }

  bool cancel() override {
    Callback<T> unused;
    const std::lock_guard lock(core_->loop);
    if (!call_) return false;
    call_->abandon();
    call_.reset();
    unused = std::move(done_);
    return true;
  }

 private:
  void deliver() {
    std::unique_lock lock(core_->loop);
    if (!call_) return;
    Draft<T> draft = std::exchange(call_, nullptr)->take();
    if (done_ && core_->needs_surveyor(draft))
      return core_->send_to_survey(std::move(draft), core_->keep(std::move(done_)));
    lock.unlock();
    if (const auto done = std::move(done_)) done(draft.complete());
  }

  std::shared_ptr<Core> core_;
  std::unique_ptr<Call<T>> call_;
  Callback<T> done_;
};

template <class T>
Pending call_back(std::shared_ptr<Core> core, std::unique_ptr<Call<T>> call, Callback<T> done) {
  return CallbackCall<T>::begin(
      std::make_shared<CallbackCall<T>>(std::move(core), std::move(call), std::move(done)));
}

}  // namespace paddock::detail
