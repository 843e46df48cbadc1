#pragma once

#include <functional>
#include <utility>

#include "base/draft.hpp"

namespace paddock {

/// A request whose answer may take time. Becoming ready and giving the answer are two steps, so that
/// output is consumed only when the caller is about to get it. All methods run under the loop's lock.
template <class T>
class Call {
 public:
  Call() = default;
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  virtual ~Call() = default;

  /// `on_ready` is called once, perhaps before this returns. It must not destroy the call.
  void begin(std::function<void()> on_ready) {
    on_ready_ = std::move(on_ready);
    start();
  }
  /// Called at most once, after `on_ready`.
  virtual Draft<T> take() = 0;
  /// Called in place of `take`, at any time, just before the call is destroyed.
  virtual void abandon() {}

 protected:
  virtual void start() = 0;
  void ready() {
    if (auto on_ready = std::exchange(on_ready_, nullptr)) on_ready();
  }

 private:
  std::function<void()> on_ready_;
};

}  // namespace paddock
