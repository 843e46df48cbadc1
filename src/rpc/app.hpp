#pragma once

#include <map>
#include <mutex>
#include <paddock/range.hpp>
#include <vector>

#include "os/system/handle.hpp"
#include "rpc/channels.hpp"

namespace paddock::rpc {

/// The processes that an app has started, by the numbers that it gave them. Thread-safe.
class Processes {
 public:
  using Id = std::uint64_t;

  /// Null if there is none.
  [[nodiscard]] std::shared_ptr<Range> find(Id id) const {
    const std::lock_guard lock(mutex_);
    const auto found = ranges_.find(id);
    return found == ranges_.end() ? nullptr : found->second;
  }
  void add(Id id, std::shared_ptr<Range> range) {
    const std::lock_guard lock(mutex_);
    ranges_.emplace(id, std::move(range));
  }
  void forget(Id id) {
    const std::lock_guard lock(mutex_);
    ranges_.erase(id);
  }

 private:
  mutable std::mutex mutex_;
  std::map<Id, std::shared_ptr<Range>> ranges_;
};

/// What the methods for an app keep for its connection.
struct App {
  Channels channels;
  /// The app's own three streams. Empty if it did not hand them over.
  std::vector<os::Handle> own_streams{};
  /// Those that came with the request that is being handled.
  std::vector<os::Handle> passed{};
  Processes processes{};
};

}  // namespace paddock::rpc
