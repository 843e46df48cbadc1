#include <algorithm>

#include "base/failure.hpp"
#include "range/branch.hpp"
#include "runtime/calls.hpp"

namespace paddock {

Result<StoppedProcesses> Runtime::stop_process(std::int64_t pid, Requester requester) {
  for (const auto& work : core_->look_up([&] { return core_->registry.entries(std::nullopt); })) {
    const auto look = [&] { return core_->look_up([&] { return work->members(); })(); };
    const os::ProcessTable members = look();
    const auto root = std::ranges::find(members, pid, [](const auto& member) { return member.id.pid; });
    if (root == members.end()) continue;
    if (const std::lock_guard lock(core_->loop); requester == Requester::person)
      work->note_persons_stop(PersonsStop::one_process);
    return range::stop_branches({root->id}, look, core_->context.grace);
  }
  return fail(ErrorCode::unknown_id, "no range has the process " + std::to_string(pid));
}

}  // namespace paddock
