#pragma once

namespace paddock::detail {

/// What a `Pending` refers to.
class Cancellable {
 public:
  Cancellable() = default;
  Cancellable(const Cancellable&) = delete;
  Cancellable& operator=(const Cancellable&) = delete;
  virtual ~Cancellable() = default;
  virtual bool cancel() = 0;
};

}  // namespace paddock::detail
