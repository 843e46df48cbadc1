#include <algorithm>

#include "base/failure.hpp"
#include "runtime/calls.hpp"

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

std::unique_ptr<Call<Result<AwaitedJobs>>> wait_jobs_call(detail::Core& core, const std::string& owner,
                                                          const WaitJobsOptions& options) {
  const auto chosen = std::make_shared<Result<Entries>>();
  return detail::wait_call<Result<AwaitedJobs>>(
      [&core, owner, options, chosen]() -> work::ConditionPtr {
        *chosen = jobs_to_await(core.registry, owner, options.ids);
        if (!*chosen || (*chosen)->empty()) return nullptr;
        std::vector<work::ConditionPtr> ends;
        for (const auto& work : **chosen) ends.push_back(finish_of(work));
        return work::any_of({options.all ? work::all_of(std::move(ends)) : work::any_of(std::move(ends)),
                             work::elapsed(core.loop, options.timeout)});
      },
      [chosen](WaitEnd why) -> Draft<Result<AwaitedJobs>> {
        if (!*chosen) return {fail(chosen->error())};
        for (const auto& work : **chosen) {
          // After a wait that ran out, the same call again must not wait for the daemon.
          if (why == WaitEnd::finished && work->has_exited()) work->finish_reported = true;
          if (work->settled()) work->end_seen = true;
        }
        Draft<AwaitedJobs> draft({.wait = why});
        draft.include(work::info_of(**chosen), [](AwaitedJobs& all) -> auto& { return all.jobs; });
        return succeeded(std::move(draft));
      });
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
