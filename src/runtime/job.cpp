#include <algorithm>
#include <paddock/job.hpp>

#include "base/failure.hpp"
#include "jobs/host_work.hpp"
#include "jobs/run_call.hpp"
#include "runtime/calls.hpp"
#include "runtime/condition_call.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock {
namespace {

using detail::Core;
using jobs::Entry;

class JobReadCall final : public Call<JobReply> {
 public:
  JobReadCall(os::Loop& loop, std::shared_ptr<Entry> entry, ReadOptions options)
      : loop_(loop), entry_(std::move(entry)), options_(std::move(options)) {}

  JobReply take() override { return wait_->reply(); }

 private:
  void start() override {
    const auto check = [this] {
      if (waiting() && wait_->end()) ready();
    };
    wait_.emplace(loop_, entry_, std::move(options_), check);
    check();
  }

  os::Loop& loop_;
  std::shared_ptr<Entry> entry_;
  ReadOptions options_;
  std::optional<jobs::Wait> wait_;
};

std::unique_ptr<Call<Result<JobReply>>> run_call(Core& core, const std::string& owner, const Command& command,
                                                 const RunOptions& options) {
  std::string label = options.label;
  if (label.empty()) label = command.argv.empty() ? command.script : text::join(command.argv, " ");
  return std::make_unique<jobs::RunCall>(core.loop, core.ranges, core.jobs,
                                         std::make_shared<Entry>(owner, label),
                                         range::with_pipes(command, core.shell, false), options);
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

tl::unexpected<Error> not_the_hosts(const Entry& entry) {
  return fail(ErrorCode::refused, "job " + entry.id + " is a command, which reports for itself");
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
  if (auto checked = check_kind(job.kind); !checked) return fail(checked.error());
  auto on_stop = core_->from_host(std::move(job.on_stop));
  const std::lock_guard lock(core_->loop);
  if (core_->ranges.closed()) return fail(ErrorCode::shut_down, "the runtime has shut down");
  if (!core_->jobs.has_place(owner)) return fail(core_->jobs.no_place());
  auto entry = std::make_shared<Entry>(owner, job.label);
  entry->attach(std::make_unique<jobs::HostWork>(
      core_->loop, *entry, core_->context.grace + range::proof_time, std::move(on_stop)));
  core_->jobs.admit(entry, job.kind);
  return Job(core_, std::move(entry));
}

Result<Job> Runtime::job(const std::string& owner, const std::string& id) const {
  const std::lock_guard lock(core_->loop);
  return core_->jobs.find(id, owner).map([&](const auto& entry) { return Job(core_, entry); });
}

Result<Job> Runtime::job(const std::string& id) const {
  const std::lock_guard lock(core_->loop);
  return core_->jobs.find(id, std::nullopt).map([&](const auto& entry) { return Job(core_, entry); });
}

std::vector<Job> Runtime::jobs(const std::optional<std::string>& owner) const {
  std::vector<Job> found;
  const std::lock_guard lock(core_->loop);
  for (const auto& entry : core_->jobs.entries(owner)) {
    if (!entry->id.empty()) found.emplace_back(core_, entry);
  }
  return found;
}

std::vector<JobInfo> Runtime::take_settled(const std::string& owner) {
  const std::lock_guard lock(core_->loop);
  return core_->jobs.take_settled(owner);
}

Job::Job(std::shared_ptr<Core> core, std::shared_ptr<Entry> entry)
    : core_(std::move(core)), entry_(std::move(entry)) {}

const std::string& Job::id() const { return entry_->id; }

JobInfo Job::info() const {
  const std::lock_guard lock(core_->loop);
  return entry_->info();
}

std::vector<Process> Job::processes() const {
  const std::lock_guard lock(core_->loop);
  return entry_->work() != nullptr ? entry_->work()->processes() : std::vector<Process>();
}

JobReply Job::read(const ReadOptions& options) const {
  return detail::wait_for<JobReply>(*core_, std::make_unique<JobReadCall>(core_->loop, entry_, options));
}

Pending Job::read(const ReadOptions& options, Callback<JobReply> done) const {
  return detail::call_back<JobReply>(core_, std::make_unique<JobReadCall>(core_->loop, entry_, options),
                                     std::move(done));
}

JobInfo Job::wait(std::optional<Duration> timeout) const {
  return detail::wait_for<JobInfo>(*core_,
                                   detail::when(core_->loop, entry_, timeout, &Entry::at_rest, &Entry::info));
}

Pending Job::wait(std::optional<Duration> timeout, Callback<JobInfo> done) const {
  return detail::call_back<JobInfo>(
      core_, detail::when(core_->loop, entry_, timeout, &Entry::at_rest, &Entry::info), std::move(done));
}

void Job::stop(const std::string& reason) const {
  const std::lock_guard lock(core_->loop);
  entry_->stop(reason);
}

Result<void> Job::append(std::string_view output) const {
  const std::lock_guard lock(core_->loop);
  if (entry_->settled()) return fail(ErrorCode::refused, "job " + entry_->id + " has already settled");
  if (jobs::HostWork::of(*entry_) == nullptr) return not_the_hosts(*entry_);
  // In pieces, so that a wait for some text sees all of it before any is dropped.
  constexpr std::size_t piece = output::Log::capacity / 4;
  for (std::size_t at = 0; at < output.size(); at += piece) entry_->append(output.substr(at, piece));
  return {};
}

Result<void> Job::settle(State state, const std::string& reason, const std::string& detail) const {
  if (!Status{.state = state}.settled()) {
    return fail(ErrorCode::invalid_argument, "a job settles as completed, killed or failed");
  }
  const std::lock_guard lock(core_->loop);
  if (entry_->settled()) return {};
  jobs::HostWork* const work = jobs::HostWork::of(*entry_);
  if (work == nullptr) return not_the_hosts(*entry_);
  work->settle(state, reason, detail);
  return {};
}

}  // namespace paddock
