// The command of `paddock run`, `paddock wrap` and `paddock-shell`.

#include "base/failure.hpp"
#include "os/loop/process_watch.hpp"
#include "runtime/access.hpp"
#include "runtime/calls.hpp"
#include "runtime/range_state.hpp"

namespace paddock::detail {
namespace {

class CallersEntry final : public work::RangeEntry {
 public:
  CallersEntry(Core& core, Access::CallersCommand& options)
      : RangeEntry(core.context, work::Kind::command, options.owner, options.label),
        loop_(core.loop),
        on_suspend_(core.from_host(std::move(options.on_suspend))),
        next_look_(core.loop) {}

  void tie_to(const os::ProcessId& process, const std::string& reason, Duration delay) {
    if (settled()) return;
    const auto end = [=, this] { next_look_.start(delay, [=, this] { stop(StopCause::request, reason); }); };
    tie_ = os::watch_process(loop_, process);
    if (tie_) return tie_->when_exited(end);
    // Out of descriptors we can see nobody, not even ourselves.
    if (os::inspect(os::own_pid()) && !os::is_alive(process)) return end();
    // Linux before 5.3 has no handle to wait on.
    next_look_.start(std::chrono::seconds(1), [=, this] { tie_to(process, reason, delay); });
  }

 private:
  void on_output(Stream /*stream*/, std::string_view bytes) override { append(bytes); }
  void on_suspend(int signal) override { on_suspend_(signal); }
  void on_range_changed() override {
    if (!settled()) return;
    log.close();
    tie_.reset();
    next_look_.cancel();
  }

  os::Loop& loop_;
  Callback<int> on_suspend_;
  std::unique_ptr<os::Watch> tie_;
  os::Timer next_look_;
};

}  // namespace

Result<Range> Access::start_with_caller(Runtime& runtime, range::Request request, CallersCommand options) {
  const auto& core = runtime.core_;
  const auto entry = std::make_shared<CallersEntry>(*core, options);
  std::error_code unknown;
  const auto folder = std::filesystem::current_path(unknown);
  Result<void> begun;
  call_back(core,
            wait_call<Result<void>>(
                [&] {
                  begun = core->registry.launch(entry, std::move(request));
                  entry->folder = folder;
                  return work::launched(entry);
                },
                [entry](WaitEnd /*why*/) {
                  const auto error = entry->start_error();
                  return already(error ? fail(*error) : Result<void>());
                }),
            std::move(options.on_start));
  return begun.map([&] { return Range(std::make_shared<RangeState>(RangeState{core, entry})); });
}

void Access::make_job(Range& range, const std::string& owner, const std::string& id_prefix) {
  const auto& [core, entry] = *range.state_;
  const std::lock_guard lock(core->loop);
  if (entry->settled()) return;
  core->registry.transfer(*entry, owner);
  core->registry.admit(entry, id_prefix);
  core->registry.request_id(*entry);
}

void Access::collect_output(Range& range, Stream stream, os::Handle source) {
  const std::lock_guard lock(range.state_->core->loop);
  range.state_->entry->range().read_output(stream, std::move(source));
}

std::optional<Containment> Access::containment_of(const Range& range) {
  const std::lock_guard lock(range.state_->core->loop);
  return range.state_->entry->range().held_by();
}

void Access::stop(Range& range, StopCause cause) {
  const std::lock_guard lock(range.state_->core->loop);
  range.state_->entry->stop(cause, {});
}

void Access::tie_to(Range& range, const os::ProcessId& process, const std::string& reason, Duration delay) {
  const std::lock_guard lock(range.state_->core->loop);
  static_cast<CallersEntry&>(*range.state_->entry).tie_to(process, reason, delay);
}

}  // namespace paddock::detail
