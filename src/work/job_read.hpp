#pragma once

#include "output/search.hpp"
#include "work/entry.hpp"

namespace paddock::work {

/// One read of a job: what ends its wait, and the reply.
class JobRead {
 public:
  JobRead(EntryPtr entry, ReadOptions options) : entry_(std::move(entry)), options_(std::move(options)) {}

  [[nodiscard]] const ReadOptions& options() const { return options_; }
  /// Call it once, before `take`.
  ConditionPtr begin(os::Loop& loop);
  /// Takes the output, after a wait that ended for that reason.
  Deferred<JobReply> take(WaitEnd why);

 private:
  EntryPtr entry_;
  ReadOptions options_;
  std::shared_ptr<output::Search> search_;
};

}  // namespace paddock::work
