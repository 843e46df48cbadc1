#include <paddock/runtime.hpp>

#include "base/immortal.hpp"
#include "ledger/record.hpp"
#include "runtime/calls.hpp"
#include "text/path.hpp"

namespace paddock {

bool Pending::cancel() const {
  const auto call = call_.lock();
  return call && call->cancel();
}

namespace {

std::unique_ptr<Call<std::vector<Process>>> processes_call(const work::WorkPtr& work) {
  return detail::wait_call<std::vector<Process>>(
      [] { return nullptr; },
      [work](WaitEnd /*why*/) {
        Draft<std::vector<Process>> draft;
        draft.surveys.emplace_back(
            [scan = work->members()](auto& all) { all = containment::describe(scan()); });
        return draft;
      });
}

}  // namespace

std::vector<Process> detail::WorkView::processes() const {
  return detail::wait_for(*core_, processes_call(work_));
}

Pending detail::WorkView::processes(Callback<std::vector<Process>> done) const {
  return detail::call_back(core_, processes_call(work_), std::move(done));
}

Runtime::Runtime(RuntimeOptions options, const char* keeper_hint)
    : core_(std::make_shared<detail::Core>(std::move(options), text::to_path(keeper_hint))) {
  core_->context.keepers.pin_program();
  ledger::sweep();
}

Runtime::~Runtime() {
  if (core_->is_forked_copy()) {
    // Destroying the copy would wait for threads that it lacks, and unhook the parent's descriptors.
    static auto& copies = immortal<std::vector<std::shared_ptr<detail::Core>>>();
    copies.push_back(std::move(core_));
    return;
  }
  core_->shutdown();
}

void Runtime::shutdown() { core_->shutdown(); }

}  // namespace paddock
