#pragma once

// Every wait is a condition, and conditions compose. All of this needs the loop's lock.

#include <functional>
#include <memory>
#include <optional>
#include <paddock/reading.hpp>
#include <vector>

#include "base/notifier.hpp"
#include "os/loop/loop.hpp"

namespace paddock::work {

/// One reason for a wait to end. It watches from the moment that it is made.
class Condition {
 public:
  Condition() = default;
  Condition(const Condition&) = delete;
  Condition& operator=(const Condition&) = delete;
  virtual ~Condition() = default;

  /// The reason, if it holds.
  virtual std::optional<WaitEnd> check() = 0;
  /// Tells whenever `check` may have a new answer. A listener may destroy the condition.
  Notifier changed;
};
using ConditionPtr = std::shared_ptr<Condition>;

/// Asks `check` again whenever one of the sources tells. These need not outlive the condition.
ConditionPtr when(std::initializer_list<Notifier*> sources, std::function<std::optional<WaitEnd>()> check);
/// Ends with `finished` once `holds` does.
ConditionPtr once(Notifier& source, std::function<bool()> holds);
/// Without a duration, it never holds.
ConditionPtr elapsed(os::Loop& loop, std::optional<Duration> duration);

/// Holds once `activity` has told, and then has not for that long. `already`: there has been some to begin
/// with.
ConditionPtr silence(os::Loop& loop, Notifier& activity, std::optional<Duration> length, bool already);

// In these two, a null stands for a condition that was not asked for, and the earliest in the list gives the
// reason.
ConditionPtr any_of(std::vector<ConditionPtr> conditions);
ConditionPtr all_of(std::vector<ConditionPtr> conditions);

/// Waits for one condition at a time.
class Wait {
 public:
  /// `on_over` is called once, perhaps before this returns. It may begin another wait, or destroy this.
  void begin(ConditionPtr condition, std::function<void(WaitEnd)> on_over);

 private:
  void check();

  ConditionPtr condition_;
  Notifier::Subscription subscription_;
  std::function<void(WaitEnd)> on_over_;
};

}  // namespace paddock::work
