#include "runtime/core.hpp"

#include "jobs/host_work.hpp"

namespace paddock::detail {
namespace {

constexpr Duration leaving_grace{500};
/// After the kill: time for keepers to remove their cgroups and be reaped.
constexpr Duration tidying_time{300};

}  // namespace

Core::Core(RuntimeOptions options, std::filesystem::path keeper_hint)
    : own_executor_(options.executor ? nullptr : std::make_shared<os::SerialQueue>()),
      executor_(options.executor
                    ? std::move(options.executor)
                    : [queue = own_executor_](std::function<void()> task) { queue->post(std::move(task)); }),
      shell(std::move(options.shell)),
      context{.loop = loop,
              .keepers = {loop, std::move(options.keeper), std::move(keeper_hint)},
              .grace = options.grace,
              .containment = options.containment,
              .reuse_keepers = options.reuse_keepers,
              .on_note = from_host(std::move(options.on_note))},
      ranges(context),
      ids(std::move(options.state_folder)),
      jobs(ids, options.max_jobs, from_host(std::move(options.on_job_settled))) {
  containment::sweep_abandoned();
}

void Core::shutdown() {
  if (is_forked_copy()) return;
  std::call_once(shut_down_, [this] {
    {
      std::unique_lock lock(loop);
      std::condition_variable_any shrunk;
      const auto subscription = ranges.shrunk.subscribe([&] { shrunk.notify_one(); });
      const auto give_up_at = os::Clock::now() + leaving_grace + tidying_time;
      ranges.close(leaving_grace);
      for (const auto& entry : jobs.entries(std::nullopt)) {
        if (auto* work = jobs::HostWork::of(*entry)) {
          work->stop("stopped");
          work->settle(State::failed, "the runtime has shut down", "");
        }
      }
      shrunk.wait_until(lock, give_up_at, [&] { return ranges.all_gone(); });
      ranges.abandon_all();
      context.on_note = nullptr;
      jobs.close();
    }
    loop.stop();
  });
  if (own_executor_) own_executor_->drain();
}

}  // namespace paddock::detail
