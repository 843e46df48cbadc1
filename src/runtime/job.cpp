#include <algorithm>
#include <paddock/job.hpp>

#include "base/failure.hpp"
#include "base/immortal.hpp"
#include "range/streams.hpp"
#include "runtime/calls.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"
#include "work/host_entry.hpp"
#include "work/run_call.hpp"

namespace paddock {
namespace {

using detail::Core;
using work::EntryPtr;

std::unique_ptr<Call<Result<JobReply>>> run_call(Core& core, const std::string& owner, const Command& command,
                                                 const RunOptions& options) {
  std::string label = options.label;
  if (label.empty()) label = command.argv.empty() ? command.script : text::join(command.argv, " ");
  return std::make_unique<work::RunCall>(core.loop, core.registry,
                                         std::make_shared<work::CommandEntry>(core.context, owner, label),
                                         range::with_streams(command, core.defaults), options, core.max_wait);
}

std::unique_ptr<Call<JobReply>> job_read_call(Core& core, const EntryPtr& entry, const ReadOptions& given) {
  const auto read = std::make_shared<work::JobRead>(entry, work::with_wait(given, Duration(0)));
  return detail::wait_call<JobReply>([&core, read] { return read->begin(core.loop); },
                                     [read](WaitEnd why) { return read->take(why); });
}

std::unique_ptr<Call<JobInfo>> job_wait_call(Core& core, const EntryPtr& entry,
                                             std::optional<Duration> timeout) {
  return detail::wait_call<JobInfo>(
      [&core, entry, timeout] {
        return work::any_of({work::at_rest(entry), work::elapsed(core.loop, timeout)});
      },
      [entry](WaitEnd /*why*/) { return entry->info(); });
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
  const auto entry =
      std::make_shared<work::HostEntry>(core->loop, owner, job.label, core->context.grace + range::proof_time,
                                        core->from_host(std::move(job.on_stop)));
  const auto started = std::make_shared<Result<void>>(check_kind(job.kind));
  return detail::wait_call<Result<Job>>(
      [=, kind = job.kind]() -> work::ConditionPtr {
        if (*started) *started = core->registry.check_slot(owner, work::Group::jobs);
        if (*started) *started = core->registry.add(entry);
        if (!*started) return nullptr;
        core->registry.admit(entry, kind);
        return work::has_its_id(entry);
      },
      [=](WaitEnd /*why*/) { return already(started->map([&] { return Job(core, entry); })); },
      // Nobody will learn its id, and so nobody could settle it.
      [entry] { entry->settle(State::killed, {}, {}); });
}

std::unique_ptr<Call<std::vector<Job>>> list_call(const std::shared_ptr<Core>& core,
                                                  const std::optional<std::string>& owner) {
  return detail::wait_call<std::vector<Job>>(
      [=] {
        std::vector<work::ConditionPtr> ids;
        for (const auto& entry : core->registry.entries(owner)) {
          if (entry->awaits_id()) ids.push_back(work::has_its_id(entry));
        }
        return work::all_of(std::move(ids));
      },
      [=](WaitEnd /*why*/) {
        std::vector<Job> found;
        for (const auto& entry : core->registry.entries(owner)) {
          if (!entry->id().empty() && work::group_of(entry->kind) == work::Group::jobs)
            found.emplace_back(core, entry);
        }
        return already(std::move(found));
      });
}

Result<work::HostEntry*> as_hosts(work::Entry& entry) {
  if (entry.kind == work::Kind::host_job) return static_cast<work::HostEntry*>(&entry);
  return fail(ErrorCode::refused, "job " + entry.id() + " is a command, which reports for itself");
}

Result<work::RangeEntry*> as_command(work::Entry& entry) {
  if (entry.kind == work::Kind::borrowed) return fail(ErrorCode::refused, "the command has exited");
  if (entry.kind != work::Kind::host_job) return static_cast<work::RangeEntry*>(&entry);
  return fail(ErrorCode::refused, "job " + entry.id() + " is the host's own work, and has no process");
}

Result<Job> find_job(const std::shared_ptr<Core>& core, const std::string& id,
                     const std::optional<std::string>& owner) {
  const std::lock_guard lock(core->loop);
  return core->registry.find(id, owner, work::Group::jobs).map([&](const auto& entry) {
    return Job(core, entry);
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

std::vector<Job> Runtime::jobs(const std::optional<std::string>& owner) const {
  return detail::wait_for(*core_, list_call(core_, owner));
}

Pending Runtime::jobs(const std::optional<std::string>& owner, Callback<std::vector<Job>> done) const {
  return detail::call_back(core_, list_call(core_, owner), std::move(done));
}

std::vector<Job> Runtime::foreground_commands() const {
  std::vector<Job> found;
  const std::lock_guard lock(core_->loop);
  for (const auto& entry : core_->registry.entries(std::nullopt)) {
    if (entry->kind == work::Kind::command && entry->id().empty()) found.emplace_back(core_, entry);
  }
  return found;
}

std::vector<JobInfo> Runtime::listeners(const std::string& owner) const {
  auto found = core_->look_up([&] {
    std::vector<Deferred<JobInfo>> live;
    for (const auto& entry : core_->registry.entries(owner)) {
      if (!entry->settled() && !entry->id().empty()) live.push_back(entry->info());
    }
    return [live] { return complete_all(live); };
  });
  std::erase_if(found, [](const JobInfo& work) { return work.status.ports.empty(); });
  return found;
}

std::vector<JobInfo> Runtime::take_settled(const std::string& owner) {
  return core_->look_up([&] {
    std::vector<Deferred<JobInfo>> settled;
    for (const auto& entry : core_->registry.take_settled(owner)) settled.push_back(entry->info());
    return [settled] { return complete_all(settled); };
  });
}

Job::Job(std::shared_ptr<Core> core, std::shared_ptr<work::Entry> entry)
    : core_(std::move(core)), entry_(std::move(entry)) {}

const std::string& Job::id() const {
  static const auto& none = immortal<std::string>();
  const std::lock_guard lock(core_->loop);
  return entry_->id().empty() ? none : entry_->id();  // Once set, it never changes.
}

JobInfo Job::info() const {
  return core_->look_up([&] { return entry_->info(); });
}

std::vector<Process> Job::processes() const {
  return core_->look_up([&] { return entry_->processes(); });
}

JobReply Job::read(const ReadOptions& options) const {
  return detail::wait_for(*core_, job_read_call(*core_, entry_, options));
}

Pending Job::read(const ReadOptions& options, Callback<JobReply> done) const {
  return detail::call_back(core_, job_read_call(*core_, entry_, options), std::move(done));
}

JobInfo Job::wait(std::optional<Duration> timeout) const {
  return detail::wait_for(*core_, job_wait_call(*core_, entry_, timeout));
}

Pending Job::wait(std::optional<Duration> timeout, Callback<JobInfo> done) const {
  return detail::call_back(core_, job_wait_call(*core_, entry_, timeout), std::move(done));
}

std::string Job::last_lines(std::size_t count) const {
  const std::lock_guard lock(core_->loop);
  return entry_->log.last_lines(count);
}

void Job::stop(const std::string& reason, Requester requester) const {
  const std::lock_guard lock(core_->loop);
  if (requester == Requester::person && !entry_->settled()) entry_->note_persons_stop(PersonsStop::whole);
  entry_->stop(StopCause::request, text::one_line(reason));
}

Result<void> Job::signal(int signal) const {
  const std::lock_guard lock(core_->loop);
  return as_command(*entry_).and_then(
      [&](work::RangeEntry* command) { return command->range().signal(signal); });
}

Result<void> Job::send(std::string_view input) const {
  const std::lock_guard lock(core_->loop);
  return as_command(*entry_).and_then(
      [&](work::RangeEntry* command) { return command->range().input().send(input); });
}

Result<void> Job::close_input() const {
  const std::lock_guard lock(core_->loop);
  return as_command(*entry_).and_then(
      [](work::RangeEntry* command) { return command->range().input().close(); });
}

Result<void> Job::append(std::string_view output) const {
  const std::lock_guard lock(core_->loop);
  if (entry_->settled()) return fail(ErrorCode::refused, "job " + entry_->id() + " has already settled");
  return as_hosts(*entry_).map([&](work::HostEntry* job) { job->add_output(output); });
}

Result<void> Job::settle(State state, const std::string& reason, const std::string& detail) const {
  if (!Status{.state = state}.settled()) {
    return fail(ErrorCode::invalid_argument, "a job settles as completed, killed or failed");
  }
  const std::lock_guard lock(core_->loop);
  if (entry_->settled()) return {};
  return as_hosts(*entry_).map([&](work::HostEntry* job) { job->settle(state, reason, detail); });
}

}  // namespace paddock
