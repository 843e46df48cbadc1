#include "os/loop/loop_impl.hpp"

#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <utility>

#include "os/thread/thread.hpp"

namespace paddock::os {
namespace {

/// The loop whose lock this thread holds.
thread_local Loop::Impl* held = nullptr;

}  // namespace

Loop::Loop(Thread thread) : impl_(std::make_unique<Impl>()) {
  // Asio opens its descriptors on first use. Have that fail here, not in the middle of a launch.
  const asio::steady_timer first_use(impl_->context);
  if (thread == Thread::own) impl_->thread = start_thread([this] { run(); });
}

void Loop::run() { impl_->context.run(); }

Loop::~Loop() { stop(); }

void Loop::lock() {
  const std::lock_guard turn(impl_->turnstile);
  impl_->state.lock();
  held = impl_.get();
}

void Loop::unlock() {
  const auto tasks = std::exchange(impl_->after_unlock, {});
  held = nullptr;
  impl_->state.unlock();
  for (const auto& task : tasks) task();
}

void when_unlocked(std::function<void()> task) {
  if (held == nullptr) return task();
  held->after_unlock.push_back(std::move(task));
}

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
  cancel();
  state_ = std::make_shared<State>(loop_->impl().context);
  state_->handler = std::move(handler);
  state_->timer.expires_at(from_now(delay));
  state_->timer.async_wait([loop = loop_, state = state_](std::error_code error) {
    if (error) return;
    const std::lock_guard guard(*loop);
    // The timer may have been cancelled while this waited for the lock.
    if (const auto due = std::exchange(state->handler, nullptr)) due();
  });
}

void Timer::cancel() {
  // Asio's timer goes too, so that what has finished holds nothing of the loop's, and can end on any thread.
  const auto state = std::exchange(state_, nullptr);
  if (!state || !state->handler) return;
  state->timer.cancel();
  state->handler = nullptr;
}

bool Timer::running() const { return state_ && state_->handler; }

}  // namespace paddock::os
