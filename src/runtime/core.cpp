#include "runtime/core.hpp"

#include <condition_variable>

namespace paddock::detail {
namespace {

constexpr Duration time_to_leave{500};
/// After that: time for the workers.
constexpr Duration workers_time{150};

}  // namespace

Core::Core(RuntimeOptions options, std::filesystem::path keeper_hint)
    : executor_(std::make_shared<HostExecutor>(std::move(options.executor))),
      defaults{.shell = std::move(options.shell), .containment = options.containment, .grace = options.grace},
      max_wait(options.max_wait),
      context{.loop = loop,
              .keepers = {loop, context.spawner, std::move(options.keeper), std::move(keeper_hint)},
              .grace = options.grace,
              .reuse_keepers = options.reuse_keepers,
              .on_note = from_host(std::move(options.on_note))},
      ids(loop, options.state_folder),
      logs(loop, options.state_folder, options.log_size),
      registry(context, ids, logs, options.max_jobs, announcer(std::move(options.on_job_settled))) {}

Callback<const work::Work&> Core::announcer(Callback<JobInfo> tell) {
  if (!tell) return nullptr;
  return [this, kept = keep(std::move(tell))](const work::Work& job) {
    Draft<JobInfo> draft = job.info();
    draft.subject = &job;  // So that it does not overtake the reply that has the job's id.
    if (needs_surveyor(draft)) return send_to_survey(std::move(draft), kept);
    call_host([kept, draft]() mutable { (*kept)(draft.complete()); });
  };
}

void Core::shutdown() {
  if (is_forked_copy()) return;
  std::call_once(shut_down_, [this] {
    auto give_up_at = os::from_now(time_to_leave);
    {
      const std::lock_guard lock(loop);
      registry.shut_down();
    }
    {
      std::unique_lock lock(loop);
      std::condition_variable_any shrunk;
      const auto subscription = registry.shrunk.subscribe([&] { shrunk.notify_one(); });
      // The keepers would die with process 1.
      while (!shrunk.wait_until(lock, give_up_at, [&] { return registry.all_gone(); }) &&
             os::own_pid() == 1 && registry.has_work_in_progress())
        give_up_at = os::from_now(time_to_leave);
      registry.abandon_all();
      context.on_note = nullptr;
      closed_ = true;
    }
    loop.stop();
    const auto workers_due = give_up_at + workers_time;
    context.spawner.close(workers_due);
    context.scanner.close(workers_due);
    surveyors_.close(workers_due);
    ids.close(workers_due);
    logs.close(workers_due);
  });
  executor_->drain();
}

}  // namespace paddock::detail
