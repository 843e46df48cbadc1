#pragma once

#include <functional>
#include <memory>
#include <utility>

namespace paddock {

namespace detail {
class Cancellable;
}

/// Every call that waits has a second form that returns at once and takes one of these. It is called
/// once, on the runtime's executor, unless the call is cancelled. It may call Paddock, and must not throw.
template <class T>
using Callback = std::function<void(T)>;

/// A call whose callback is still to come. Dropping this does not cancel the call.
class Pending {
 public:
  Pending() = default;
  explicit Pending(std::weak_ptr<detail::Cancellable> call) : call_(std::move(call)) {}

  /// True if it came in time: the callback will not run, and no output was consumed.
  bool cancel() const;  // NOLINT(modernize-use-nodiscard): most callers need not know.

 private:
  std::weak_ptr<detail::Cancellable> call_;
};

}  // namespace paddock
