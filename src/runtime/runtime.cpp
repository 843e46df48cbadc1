#include <paddock/runtime.hpp>

#include "base/immortal.hpp"
#include "os/host/host.hpp"
#include "runtime/access.hpp"
#include "runtime/calls.hpp"
#include "text/path.hpp"

namespace paddock {

bool Pending::cancel() const {
  const auto call = call_.lock();
  return call && call->cancel();
}

Runtime::Runtime(RuntimeOptions options, const char* keeper_hint)
    : core_(std::make_shared<detail::Core>(std::move(options), text::to_path(keeper_hint))) {}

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

namespace detail {

void Access::pin_folder(Runtime& runtime) {
  std::error_code unknown;
  runtime.core_->defaults.folder = std::filesystem::current_path(unknown);
}

void Access::adopt_orphans(Runtime& runtime) {
  const std::lock_guard lock(runtime.core_->loop);
  range::Context& context = runtime.core_->context;
  context.adopts_orphans = containment::orphans::adopt();
  context.hears_of_stopped_keepers = context.adopts_orphans && containment::orphans::has_sigchld_handler();
}

void Access::reap_orphans(Runtime& runtime) {
  const std::lock_guard lock(runtime.core_->loop);
  containment::orphans::reap([&](os::Pid pid) { return runtime.core_->context.keepers.is_keeper(pid); });
}

void Access::raise_descriptor_limit(Runtime& runtime) {
  const std::lock_guard lock(runtime.core_->loop);
  runtime.core_->context.commands_descriptor_limit = os::descriptor_limit();
  os::raise_descriptor_limit();
}

}  // namespace detail
}  // namespace paddock
