// What there is, of one owner's or of everyone's.

#include "runtime/calls.hpp"
#include "terminal/session.hpp"

namespace paddock {
namespace {

using detail::Core;
using work::WorkPtr;
using Owner = std::optional<std::string>;

bool is_job(const WorkPtr& work) {
  return !work->id().empty() && work::group_of(work->kind) == work::Group::jobs;
}
bool is_open_terminal(const WorkPtr& work) {
  return work->kind == work::Kind::terminal && !work->id().empty() && !work->is_over();
}
bool is_foreground_command(const WorkPtr& work) {
  return work->id().empty() && (work->kind == work::Kind::command || work->kind == work::Kind::recorded);
}

std::vector<WorkPtr> select(const Core& core, const Owner& owner, bool (*is_wanted)(const WorkPtr&)) {
  std::vector<WorkPtr> found = core.registry.entries(owner);
  std::erase_if(found, std::not_fn(is_wanted));
  return found;
}

template <class View>
std::vector<View> views_of(const std::shared_ptr<Core>& core, const Owner& owner,
                           bool (*is_wanted)(const WorkPtr&)) {
  std::vector<View> views;
  for (WorkPtr& work : select(*core, owner, is_wanted)) views.emplace_back(core, std::move(work));
  return views;
}

work::ConditionPtr all_have_ids(const Core& core, const Owner& owner) {
  std::vector<work::ConditionPtr> ids;
  for (const auto& work : core.registry.entries(owner)) {
    if (work->awaits_id()) ids.push_back(work::has_its_id(work));
  }
  return work::all_of(std::move(ids));
}

std::unique_ptr<Call<std::vector<Job>>> jobs_call(const std::shared_ptr<Core>& core, const Owner& owner) {
  return detail::wait_call<std::vector<Job>>(
      [=] { return all_have_ids(*core, owner); },
      [=](WaitEnd /*why*/) { return views_of<Job>(core, owner, is_job); });
}

Draft<Listing> listing(const Core& core, const std::string& owner) {
  std::vector<Draft<TerminalInfo>> terminals;
  for (const WorkPtr& work : select(core, owner, is_open_terminal))
    terminals.push_back(static_cast<terminal::Session&>(*work).describe());
  Draft<Listing> draft;
  draft.include(work::info_of(select(core, owner, is_job)), [](Listing& all) -> auto& { return all.jobs; });
  draft.include(gathered(std::move(terminals)), [](Listing& all) -> auto& { return all.terminals; });
  return draft;
}

std::unique_ptr<Call<Listing>> list_call(const Core& core, const std::string& owner) {
  return detail::wait_call<Listing>([&core, owner] { return all_have_ids(core, owner); },
                                    [&core, owner](WaitEnd /*why*/) { return listing(core, owner); });
}

}  // namespace

std::vector<Job> Runtime::jobs(const Owner& owner) const {
  return detail::wait_for(*core_, jobs_call(core_, owner));
}

Pending Runtime::jobs(const Owner& owner, Callback<std::vector<Job>> done) const {
  return detail::call_back(core_, jobs_call(core_, owner), std::move(done));
}

Listing Runtime::list(const std::string& owner) const {
  return detail::wait_for(*core_, list_call(*core_, owner));
}

Pending Runtime::list(const std::string& owner, Callback<Listing> done) const {
  return detail::call_back(core_, list_call(*core_, owner), std::move(done));
}

std::vector<Terminal> Runtime::terminals(const Owner& owner) const {
  return core_->look_up([&] { return views_of<Terminal>(core_, owner, is_open_terminal); });
}

std::vector<Job> Runtime::foreground_commands() const {
  return core_->look_up([&] { return views_of<Job>(core_, std::nullopt, is_foreground_command); });
}

std::vector<JobInfo> Runtime::listeners(const std::string& owner) const {
  const auto is_live = [](const WorkPtr& work) { return !work->settled() && !work->id().empty(); };
  auto found = core_->look_up([&] { return work::info_of(select(*core_, owner, is_live)); }).complete();
  std::erase_if(found, [](const JobInfo& work) { return work.status.ports.empty(); });
  return found;
}

std::vector<JobInfo> Runtime::take_settled(const std::string& owner) {
  return core_->look_up([&] { return work::info_of(core_->registry.take_settled(owner)); }).complete();
}

}  // namespace paddock
