#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>

namespace paddock::os {

/// Runs functions one after another on a thread of its own. Thread-safe.
class SerialQueue {
 public:
  enum class Thread {
    lasting,    ///< It starts here, so that `post` cannot fail when the machine has no more of them.
    on_demand,  ///< It lives only while there is work. `post` throws if it cannot be started.
    lazy,       ///< It starts in the same way, and then stays.
  };
  explicit SerialQueue(Thread thread = Thread::lasting);
  SerialQueue(const SerialQueue&) = delete;
  SerialQueue& operator=(const SerialQueue&) = delete;
  /// Does not wait: what is queued still runs, and the thread then ends.
  ~SerialQueue();

  void post(std::function<void()> task);
  /// Waits until fewer than `limit` tasks are queued or running. False if that took too long.
  bool wait_below(std::size_t limit, std::chrono::milliseconds patience);
  /// Waits until all has run and the thread has ended, unless called from that thread. A later `post` starts
  /// a new one.
  void drain();

 private:
  struct State;
  static void start(const std::shared_ptr<State>& state);

  std::shared_ptr<State> state_;
};

}  // namespace paddock::os
