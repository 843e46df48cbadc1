#include <algorithm>

#include "base/failure.hpp"
#include "runtime/calls.hpp"

namespace paddock {
namespace {

using Entries = std::vector<work::EntryPtr>;

Result<Entries> jobs_to_await(const work::Registry& registry, const std::string& owner,
                              const std::vector<std::string>& ids) {
  Entries chosen;
  for (const std::string& id : ids) {
    const auto entry = registry.find(id, owner, work::Group::jobs);
    if (!entry) return fail(entry.error());
    if (std::ranges::find(chosen, *entry) == chosen.end()) chosen.push_back(*entry);
  }
  if (!ids.empty()) return chosen;
  for (const auto& entry : registry.entries(owner)) {
    if (work::group_of(entry->kind) == work::Group::jobs && !entry->id().empty() && !entry->settled())
      chosen.push_back(entry);
  }
  return chosen;
}

/// A build that leaves a daemon never settles, so its command's exit has to count.
work::ConditionPtr finish_of(const work::EntryPtr& entry) {
  return work::once(entry->changed, [entry, told = entry->finish_reported] {
    return entry->lifecycle().at_rest() || (entry->lingering() && !told);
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
        for (const auto& entry : **chosen) ends.push_back(finish_of(entry));
        return work::any_of({options.all ? work::all_of(std::move(ends)) : work::any_of(std::move(ends)),
                             work::elapsed(core.loop, options.timeout)});
      },
      [chosen](WaitEnd why) -> Deferred<Result<AwaitedJobs>> {
        if (!*chosen) return already<Result<AwaitedJobs>>(fail(chosen->error()));
        std::vector<Deferred<JobInfo>> jobs;
        for (const auto& entry : **chosen) {
          // After a wait that ran out, the same call again must not wait for the daemon.
          if (why == WaitEnd::finished && entry->has_exited()) entry->finish_reported = true;
          if (entry->settled()) entry->end_seen = true;
          jobs.push_back(entry->info());
        }
        return [jobs, why] { return AwaitedJobs{complete_all(jobs), why}; };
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
