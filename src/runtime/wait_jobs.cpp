#include <algorithm>

#include "base/failure.hpp"
#include "runtime/calls.hpp"
#include "work/listening.hpp"

namespace paddock {
namespace {

using Entries = std::vector<work::WorkPtr>;

Result<Entries> jobs_to_await(const work::Registry& registry, const std::string& owner,
                              const std::vector<std::string>& ids) {
  Entries chosen;
  for (const std::string& id : ids) {
    const auto work = registry.find(id, owner, work::Group::jobs);
    if (!work) return fail(work.error());
    if (std::ranges::find(chosen, *work) == chosen.end()) chosen.push_back(*work);
  }
  if (!ids.empty()) return chosen;
  for (const auto& work : registry.entries(owner)) {
    if (work::group_of(work->kind) == work::Group::jobs && !work->id().empty() && !work->settled())
      chosen.push_back(work);
  }
  return chosen;
}

/// A build that leaves a daemon never settles, so its command's exit has to count.
work::ConditionPtr finish_of(const work::WorkPtr& work) {
  return work::once(work->changed, [work, told = work->finish_reported] {
    return work->lifecycle().at_rest() || (work->lingering() && !told);
  });
}

class WaitJobsCall final : public Call<Result<AwaitedJobs>> {
 public:
  WaitJobsCall(detail::Core& core, std::string owner, WaitJobsOptions options)
      : core_(core), owner_(std::move(owner)), options_(std::move(options)) {}

  Draft<Result<AwaitedJobs>> take() override {
    if (!chosen_) return {fail(chosen_.error())};
    for (const auto& work : *chosen_) {
      // After a wait that ran out, the same call again must not wait for the daemon.
      if (why_ == WaitEnd::finished && work->has_exited()) work->finish_reported = true;
      if (work->settled()) work->end_seen = true;
    }
    Draft<AwaitedJobs> draft({.wait = why_, .services = services_});
    draft.include(work::info_of(*chosen_), [](AwaitedJobs& all) -> auto& { return all.jobs; });
    return succeeded(std::move(draft));
  }

 private:
  void start() override {
    chosen_ = jobs_to_await(core_.registry, owner_, options_.ids);
    if (!chosen_ || chosen_->empty()) return ready();
    if (!options_.ids.empty()) return await();
    std::vector<work::ConditionPtr> looks;
    for (const auto& work : *chosen_) looks.push_back(ports_.emplace_back(work::look_for_ports(work)));
    wait_.begin(work::all_of(std::move(looks)), [this](WaitEnd /*why*/) { leave_out_services(); });
  }

  void leave_out_services() {
    Entries others;
    for (std::size_t at = 0; at < chosen_->size(); ++at) {
      const work::WorkPtr& work = (*chosen_)[at];
      const bool is_service = work->lifecycle().phase() == Phase::running && !work->exit_is_news() &&
                              (work->has_exited() || ports_[at]->check() == WaitEnd::listening);
      if (is_service) services_.push_back(work->id());
      if (!is_service) others.push_back(work);
    }
    chosen_ = std::move(others);
    if (chosen_->empty()) return ready();
    await();
  }

  void await() {
    std::vector<work::ConditionPtr> ends;
    for (const auto& work : *chosen_) ends.push_back(finish_of(work));
    wait_.begin(work::any_of({options_.all ? work::all_of(std::move(ends)) : work::any_of(std::move(ends)),
                              work::elapsed(core_.loop, options_.timeout)}),
                [this](WaitEnd why) {
                  why_ = why;
                  ready();
                });
  }

  detail::Core& core_;
  std::string owner_;
  WaitJobsOptions options_;
  Result<Entries> chosen_;
  std::vector<work::ConditionPtr> ports_;  ///< For each of those chosen at first.
  std::vector<std::string> services_;
  work::Wait wait_;
  WaitEnd why_ = WaitEnd::finished;
};

std::unique_ptr<Call<Result<AwaitedJobs>>> wait_jobs_call(detail::Core& core, const std::string& owner,
                                                          const WaitJobsOptions& options) {
  return std::make_unique<WaitJobsCall>(core, owner, options);
}

}  // namespace

Result<AwaitedJobs> Runtime::wait_jobs(const std::string& owner, const WaitJobsOptions& options) {
  return detail::wait_for(*core_, wait_jobs_call(*core_, owner, options));
}

Pending Runtime::wait_jobs(const std::string& owner, const WaitJobsOptions& options,
                           Callback<Result<AwaitedJobs>> done) {
  return detail::call_back(core_, wait_jobs_call(*core_, owner, options), std::move(done));
}

}  // namespace paddock
