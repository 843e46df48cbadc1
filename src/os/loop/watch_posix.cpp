#include "os/loop/loop_impl.hpp"

#include <poll.h>

#include <asio/posix/stream_descriptor.hpp>

namespace paddock::os {

struct Watch::State : std::enable_shared_from_this<State> {
  explicit State(Loop& owner) : loop(owner), descriptor(owner.impl().context) {}

  void wait(asio::posix::descriptor_base::wait_type readiness, std::function<void()>& slot,
            std::function<void()> handler) {
    if (std::exchange(slot, std::move(handler))) return;  // A wait is already under way.
    descriptor.async_wait(readiness, [self = shared_from_this(), &slot](std::error_code error) {
      if (error == asio::error::operation_aborted) return;
      const std::lock_guard guard(self->loop);
      if (const auto due = std::exchange(slot, nullptr)) due();
    });
  }

  Loop& loop;
  asio::posix::stream_descriptor descriptor;
  std::function<void()> on_readable;
  std::function<void()> on_writable;
};

Watch::Watch(Loop& loop, Handle handle) : native_(handle.native()), state_(std::make_shared<State>(loop)) {
  state_->descriptor.assign(handle.fd());
  handle.release();
  std::error_code ignored;  // A kqueue has no such mode, and is never read.
  state_->descriptor.native_non_blocking(true, ignored);
}

Watch::~Watch() {
  state_->on_readable = nullptr;
  state_->on_writable = nullptr;
  // Asio's own close leaves the descriptor in its epoll set, where a copy in a forked child would keep it.
  const Handle closed(state_->descriptor.release());
}

void Watch::when_readable(std::function<void()> handler) {
  state_->wait(asio::posix::descriptor_base::wait_read, state_->on_readable, std::move(handler));
}

void Watch::when_writable(std::function<void()> handler) {
  state_->wait(asio::posix::descriptor_base::wait_write, state_->on_writable, std::move(handler));
}

void Watch::when_exited(std::function<void()> handler) {
  // Asio reuses a closed descriptor's record at once, and an event that was queued for it then comes to us.
  when_readable([this, handler = std::move(handler)] {
    pollfd process{fd(), POLLIN, 0};
    if (::poll(&process, 1, 0) == 0) return when_exited(handler);
    handler();
  });
}

}  // namespace paddock::os
