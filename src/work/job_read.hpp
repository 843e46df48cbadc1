#pragma once

#include "output/search.hpp"
#include "work/work.hpp"

namespace paddock::work {

/// One read of a job: what ends its wait, and the reply.
class JobRead {
 public:
  JobRead(WorkPtr work, ReadOptions options) : work_(std::move(work)), options_(std::move(options)) {}

  [[nodiscard]] const ReadOptions& options() const { return options_; }
  /// Call it once, before `take`.
  ConditionPtr begin();
  /// Takes the output, after a wait that ended for that reason.
  Draft<JobReply> take(WaitEnd why);

 private:
  WorkPtr work_;
  ReadOptions options_;
  std::shared_ptr<output::Search> search_;
};

}  // namespace paddock::work
