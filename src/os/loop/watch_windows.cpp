#include "os/loop/loop_impl.hpp"

#include <asio/windows/object_handle.hpp>

#include "os/system/windows.hpp"

namespace paddock::os {

struct Watch::State {
  explicit State(Loop& owner) : loop(owner), object(owner.impl().context) {}

  Loop& loop;
  asio::windows::object_handle object;
  std::function<void()> on_signalled;
};

Watch::Watch(Loop& loop, Handle handle) : native_(handle.native()), state_(std::make_shared<State>(loop)) {
  state_->object.assign(raw(handle));
  handle.release();
}

Watch::~Watch() {
  state_->on_signalled = nullptr;
  std::error_code ignored;
  state_->object.close(ignored);
}

void Watch::when_readable(std::function<void()> handler) {
  if (std::exchange(state_->on_signalled, std::move(handler))) return;  // A wait is already under way.
  state_->object.async_wait([state = state_](std::error_code error) {
    if (error == asio::error::operation_aborted) return;
    const std::lock_guard guard(state->loop);
    if (const auto due = std::exchange(state->on_signalled, nullptr)) due();
  });
}

void Watch::when_exited(std::function<void()> handler) { when_readable(std::move(handler)); }

}  // namespace paddock::os
