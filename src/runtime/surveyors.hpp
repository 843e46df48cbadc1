#pragma once

#include <list>

#include "os/loop/worker.hpp"

namespace paddock::detail {

/// Completes drafts on workers, so that an answer that is slow to look up holds up only those about its own
/// subject. All but `close` need the lock.
class Surveyors {
 public:
  explicit Surveyors(os::Loop& loop) : loop_(loop) {}

  /// Whether an answer about it is on its way, and has not reached its caller.
  [[nodiscard]] bool is_busy_with(const void* subject) const;
  /// Runs `survey` without the lock, and then `pass_on` with it. The answer counts as on its way for as long
  /// as the argument of that is held.
  void post(const void* subject, std::function<void()> survey,
            std::function<void(std::shared_ptr<void>)> pass_on);
  void close(os::Clock::time_point give_up_at);

 private:
  struct Lane {
    Lane(os::Loop& loop, os::SerialQueue::Thread thread) : worker(loop, thread) {}
    os::Worker worker;
    std::size_t surveys = 0;  ///< Queued or running.
  };
  struct OnItsWay {
    const void* subject = nullptr;
    Lane* lane = nullptr;
    std::weak_ptr<void> ticket;
  };

  Lane& lane_for(const void* subject);

  os::Loop& loop_;
  std::list<Lane> lanes_;
  std::vector<OnItsWay> on_their_way_;
};

}  // namespace paddock::detail
