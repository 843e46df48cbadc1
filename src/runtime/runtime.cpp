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

std::vector<Process> detail::WorkView::processes() const {
  return containment::describe(core_->look_up([&] { return work_->members(); })());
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
