#pragma once

#include "jobs/entry.hpp"
#include "os/loop/loop.hpp"
#include "output/search.hpp"

namespace paddock::jobs {

/// One wait on an entry, and the reply that follows it.
class Wait {
 public:
  /// `on_news` is called whenever `end` may have changed.
  Wait(os::Loop& loop, std::shared_ptr<Entry> entry, ReadOptions options,
       const std::function<void()>& on_news);

  /// Why the wait is over, if it is.
  std::optional<WaitEnd> end();
  /// Reads the output.
  JobReply reply();

 private:
  std::shared_ptr<Entry> entry_;
  ReadOptions options_;
  output::Search search_;
  os::Timer timer_;
  Notifier::Subscription changes_;
  Notifier::Subscription growth_;
};

}  // namespace paddock::jobs
