#pragma once

// The two ways in which the host can wait for a `Call`.

#include <memory>
#include <paddock/callback.hpp>

#include "base/call.hpp"
#include "runtime/core.hpp"

namespace paddock::detail {

class Cancellable {
 public:
  Cancellable() = default;
  Cancellable(const Cancellable&) = delete;
  Cancellable& operator=(const Cancellable&) = delete;
  virtual ~Cancellable() = default;
  virtual bool cancel() = 0;
};

template <class T>
T wait_for(Core& core, std::unique_ptr<Call<T>> unstarted) {
  std::condition_variable_any became_ready;
  bool ready = false;
  std::unique_lock lock(core.loop);
  const auto call = std::move(unstarted);  // Destroyed before the lock is released.
  call->begin([&] {
    ready = true;
    became_ready.notify_one();
  });
  became_ready.wait(lock, [&] { return ready; });
  return call->take();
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
    T answer = call_->take();
    call_.reset();
    lock.unlock();
    if (const auto done = std::move(done_)) done(std::move(answer));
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
