#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace paddock {

/// Tells listeners that something has changed. A listener may subscribe, unsubscribe, or destroy the
/// notifier while it is being told.
class Notifier {
 public:
  /// The listener hears for as long as this is held.
  using Subscription = std::shared_ptr<std::function<void()>>;

  [[nodiscard]] Subscription subscribe(std::function<void()> listener) {
    std::erase_if(listeners_, [](const auto& known) { return known.expired(); });
    auto subscription = std::make_shared<std::function<void()>>(std::move(listener));
    listeners_.emplace_back(subscription);
    if (on_subscribe) on_subscribe();
    return subscription;
  }
  [[nodiscard]] std::ptrdiff_t listener_count() const {
    return std::ranges::count_if(listeners_, [](const auto& known) { return !known.expired(); });
  }
  /// For a source that has to be polled, and is so only while somebody listens.
  std::function<void()> on_subscribe;

  void notify() const {
    for (const auto& known : std::vector(listeners_)) {
      // A copy runs. Were the subscription held meanwhile, a nested notice could reach a listener that has
      // gone.
      auto subscription = known.lock();
      if (!subscription) continue;
      const auto listener = *std::exchange(subscription, nullptr);
      listener();
    }
  }

 private:
  std::vector<std::weak_ptr<std::function<void()>>> listeners_;
};

}  // namespace paddock
