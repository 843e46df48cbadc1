#include "runtime/calls.hpp"

namespace paddock {
namespace {

using Outcomes = std::vector<JobInfo>;

/// Jobs are always reported. Other work has no place in a list of jobs, but none that would not go may pass
/// in silence.
bool is_reported(const work::Work& work) {
  if (work.kind == work::Kind::terminal) return !work.lifecycle().proof();
  return !work.id().empty() || !work.settled();
}

std::unique_ptr<Call<Outcomes>> archive_call(detail::Core& core, const std::string& owner) {
  const auto stopped = std::make_shared<std::vector<work::WorkPtr>>();
  return detail::wait_call<Outcomes>(
      [&core, owner, stopped] {
        *stopped = core.registry.archive(owner);
        std::vector<work::ConditionPtr> ends;
        for (const auto& work : *stopped) ends.push_back(work::at_rest(work));
        return work::all_of(std::move(ends));
      },
      [stopped](WaitEnd /*why*/) {
        std::erase_if(*stopped, [](const work::WorkPtr& work) { return !is_reported(*work); });
        return work::info_of(*stopped);
      });
}

}  // namespace

Outcomes Runtime::archive(const std::string& owner) {
  return detail::wait_for(*core_, archive_call(*core_, owner));
}

Pending Runtime::archive(const std::string& owner, Callback<Outcomes> done) {
  return detail::call_back(core_, archive_call(*core_, owner), std::move(done));
}

}  // namespace paddock
