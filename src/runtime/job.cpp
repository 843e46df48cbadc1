#include <algorithm>
#include <paddock/job.hpp>

#include "base/failure.hpp"
#include "base/immortal.hpp"
#include "range/streams.hpp"
#include "runtime/calls.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"
#include "work/host_work.hpp"
#include "work/run_call.hpp"

namespace paddock {
namespace {

using detail::Core;
using work::WorkPtr;

using RunCallPtr = std::unique_ptr<Call<Result<JobReply>>>;

RunCallPtr run_call(Core& core, const std::string& owner, Command command, const RunOptions& options,
                    WorkPtr predecessor = nullptr) {
  const std::string line = command.argv.empty() ? command.script : text::join(command.argv, " ");
  const auto work = std::make_shared<work::RangeWork>(core.context, work::Kind::command, owner,
                                                      options.label.empty() ? line : options.label);
  work->command_line = text::one_line(line);
  work->recipe = command;
  if (options.adapt) options.adapt(command);
  auto request = range::with_streams(command, core.defaults);
  if (request && !options.adapt) work->recipe->cwd = text::to_path(request->order.folder);
  return std::make_unique<work::RunCall>(core.registry, work, std::move(request), options, core.max_wait,
                                         std::move(predecessor));
}

RunCallPtr restart_call(Core& core, const WorkPtr& work, std::optional<Command> command, RunOptions options) {
  if (!command) {
    return detail::wait_call<Result<JobReply>>(
        [] { return nullptr; },
        [work](WaitEnd /*why*/) -> Result<JobReply> {
          return fail(ErrorCode::refused,
                      "job " + work->id() + " was not started by run, so it cannot be restarted");
        });
  }
  options.background = true;
  if (options.label.empty()) options.label = work->label;
  return run_call(core, work->owner, std::move(*command), options, work);
}

std::unique_ptr<Call<JobReply>> job_read_call(const WorkPtr& work, const ReadOptions& given) {
  const auto read = std::make_shared<work::JobRead>(work, work::with_wait(given, Duration(0)));
  return detail::wait_call<JobReply>([read] { return read->begin(); },
                                     [read](WaitEnd why) { return read->take(why); });
}

std::unique_ptr<Call<JobInfo>> job_wait_call(const WorkPtr& work, std::optional<Duration> timeout) {
  return detail::wait_call<JobInfo>(
      [work, timeout] {
        return work::any_of({work::at_rest(work), work::elapsed(work->context.loop, timeout)});
      },
      [work](WaitEnd /*why*/) { return work->info(); });
}

/// A kind becomes part of a file's name.
Result<void> check_kind(const std::string& kind) {
  const auto allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '-';
  };
  if (kind == "term") return fail(ErrorCode::invalid_argument, "the kind term is reserved for terminals");
  if (kind.empty() || kind.size() > 32 || kind[0] == '-' || !std::ranges::all_of(kind, allowed)) {
    return fail(ErrorCode::invalid_argument,
                "the kind '" + text::one_line(kind) + "' must be 1 to 32 letters, digits, '_' or inner '-'");
  }
  return {};
}

std::unique_ptr<Call<Result<Job>>> host_job_call(const std::shared_ptr<Core>& core, const std::string& owner,
                                                 HostJob job) {
  const auto work = std::make_shared<work::HostWork>(core->context, owner, job.label,
                                                     core->context.grace + range::proof_time,
                                                     core->from_host(std::move(job.on_stop)));
  const auto started = std::make_shared<Result<void>>(check_kind(job.kind));
  return detail::wait_call<Result<Job>>(
      [=, kind = job.kind]() -> work::ConditionPtr {
        if (*started) *started = core->registry.check_slot(owner, work::Group::jobs);
        if (*started) *started = core->registry.add(work);
        if (!*started) return nullptr;
        core->registry.admit(work, kind);
        return work::has_its_id(work);
      },
      [=](WaitEnd /*why*/) { return started->map([&] { return Job(core, work); }); },
      // Nobody will learn its id, and so nobody could settle it.
      [work] { work->settle(State::killed, {}, {}); });
}

Result<work::HostWork*> as_hosts(work::Work& work) {
  if (work.kind == work::Kind::host_job) return static_cast<work::HostWork*>(&work);
  return fail(ErrorCode::refused, "job " + work.id() + " is a command, which reports for itself");
}

Result<Job> find_job(const std::shared_ptr<Core>& core, const std::string& id,
                     const std::optional<std::string>& owner) {
  const std::lock_guard lock(core->loop);
  return core->registry.find(id, owner, work::Group::jobs).map([&](const auto& work) {
    return Job(core, work);
  });
}

}  // namespace

Result<JobReply> Runtime::run(const std::string& owner, const Command& command, const RunOptions& options) {
  return detail::wait_for(*core_, run_call(*core_, owner, command, options));
}

Pending Runtime::run(const std::string& owner, const Command& command, const RunOptions& options,
                     Callback<Result<JobReply>> done) {
  return detail::call_back(core_, run_call(*core_, owner, command, options), std::move(done));
}

Result<Job> Runtime::start_job(const std::string& owner, HostJob job) {
  return detail::wait_for(*core_, host_job_call(core_, owner, std::move(job)));
}

Pending Runtime::start_job(const std::string& owner, HostJob job, Callback<Result<Job>> done) {
  return detail::call_back(core_, host_job_call(core_, owner, std::move(job)), std::move(done));
}

Result<Job> Runtime::job(const std::string& owner, const std::string& id) const {
  return find_job(core_, id, owner);
}

Result<Job> Runtime::job(const std::string& id) const { return find_job(core_, id, std::nullopt); }

const std::string& Job::id() const {
  static const auto& none = immortal<std::string>();
  const std::lock_guard lock(core_->loop);
  return work_->id().empty() ? none : work_->id();  // Once set, it never changes.
}

JobInfo Job::info() const {
  return core_->look_up([&] { return work_->info(); }).complete();
}

JobReply Job::read(const ReadOptions& options) const {
  return detail::wait_for(*core_, job_read_call(work_, options));
}

Pending Job::read(const ReadOptions& options, Callback<JobReply> done) const {
  return detail::call_back(core_, job_read_call(work_, options), std::move(done));
}

JobInfo Job::wait(std::optional<Duration> timeout) const {
  return detail::wait_for(*core_, job_wait_call(work_, timeout));
}

Pending Job::wait(std::optional<Duration> timeout, Callback<JobInfo> done) const {
  return detail::call_back(core_, job_wait_call(work_, timeout), std::move(done));
}

std::string Job::last_lines(std::size_t count) const {
  const std::lock_guard lock(core_->loop);
  return work_->log.last_lines(count);
}

void Job::stop(const std::string& reason, Requester requester, std::optional<Duration> grace) const {
  const std::lock_guard lock(core_->loop);
  if (requester == Requester::person && !work_->settled()) work_->note_persons_stop(PersonsStop::whole);
  work_->stop(StopCause::request, text::one_line(reason), grace);
}

std::optional<Command> Job::command() const { return work_->recipe; }

Result<JobReply> Job::restart(const RunOptions& options) const {
  return detail::wait_for(*core_, restart_call(*core_, work_, command(), options));
}

Pending Job::restart(const RunOptions& options, Callback<Result<JobReply>> done) const {
  return detail::call_back(core_, restart_call(*core_, work_, command(), options), std::move(done));
}

Result<void> Job::keep() const {
  const std::lock_guard lock(core_->loop);
  if (!os::has_signals()) return fail(ErrorCode::refused, "nothing can be let out of a range on Windows");
  if (work_->lifecycle().phase() != Phase::running || work_->id().empty())
    return fail(ErrorCode::refused, "it is not a running job");
  return work_->hand_over();
}

Result<void> Job::signal(int signal) const {
  const std::lock_guard lock(core_->loop);
  return work_->signal_command(signal);
}

Result<void> Job::send(std::string_view input) const {
  const std::lock_guard lock(core_->loop);
  work_->discretion.add(input);
  return work_->input().and_then([&](range::Input* open) { return open->send(input); });
}

Result<void> Job::close_input() const {
  const std::lock_guard lock(core_->loop);
  return work_->input().and_then([](range::Input* open) { return open->close(); });
}

Result<void> Job::append(std::string_view output) const {
  const std::lock_guard lock(core_->loop);
  if (work_->settled()) return fail(ErrorCode::refused, "job " + work_->id() + " has already settled");
  return as_hosts(*work_).map([&](work::HostWork* job) { job->append(output); });
}

Result<void> Job::settle(State state, const std::string& reason, const std::string& detail) const {
  if (!Status{.state = state}.settled()) {
    return fail(ErrorCode::invalid_argument, "a job settles as completed, killed or failed");
  }
  const std::lock_guard lock(core_->loop);
  if (work_->settled()) return {};
  return as_hosts(*work_).map([&](work::HostWork* job) { job->settle(state, reason, detail); });
}

}  // namespace paddock
