#include "os/loop/loop_impl.hpp"

#include <algorithm>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>

#include "os/thread/thread.hpp"

namespace paddock::os {

Loop::Loop() : impl_(std::make_unique<Impl>()) {
  // Asio opens its descriptors on first use. Have that fail here, not in the middle of a launch.
  const asio::steady_timer first_use(impl_->context);
  impl_->thread = start_thread([this] { impl_->context.run(); });
}

Loop::~Loop() { stop(); }

void Loop::lock() {
  const std::lock_guard turn(impl_->turnstile);
  impl_->state.lock();
}

void Loop::unlock() { impl_->state.unlock(); }

void Loop::post(std::function<void()> handler) {
  asio::post(impl_->context, [this, handler = std::move(handler)]() mutable {
    const std::lock_guard guard(*this);
    std::exchange(handler, nullptr)();  // What it captured is destroyed under the lock too.
  });
}

void Loop::stop() {
  impl_->context.stop();
  if (impl_->thread.joinable()) impl_->thread.join();
}

struct Timer::State {
  explicit State(asio::io_context& context) : timer(context) {}
  asio::steady_timer timer;
  std::function<void()> handler;
};

void Timer::start(Duration delay, std::function<void()> handler) {
  constexpr Duration forever = std::chrono::hours(24 * 365 * 100);  // More would overflow the clock.
  cancel();
  state_ = std::make_shared<State>(loop_->impl().context);
  state_->handler = std::move(handler);
  state_->timer.expires_after(std::clamp(delay, Duration(0), forever));
  state_->timer.async_wait([loop = loop_, state = state_](std::error_code error) {
    if (error) return;
    const std::lock_guard guard(*loop);
    // The timer may have been cancelled while this waited for the lock.
    if (const auto due = std::exchange(state->handler, nullptr)) due();
  });
}

void Timer::cancel() {
  if (!running()) return;
  state_->timer.cancel();
  state_->handler = nullptr;
}

bool Timer::running() const { return state_ && state_->handler; }

}  // namespace paddock::os
