#include "work/run_call.hpp"

#include "base/failure.hpp"

namespace paddock::work {
namespace {

constexpr const char* id_prefix = "bash";

}  // namespace

ConditionPtr start_had_its_time(os::Loop& loop, const std::shared_ptr<RangeEntry>& entry, Duration wait) {
  // A caller who asks for no wait at all is asking only whether it starts.
  const Duration time = wait > Duration(0) ? std::max(wait, Duration(250)) : Duration(1000);
  return any_of({launched(entry), elapsed(loop, time)});
}

RunCall::RunCall(os::Loop& loop, Registry& registry, std::shared_ptr<CommandEntry> entry,
                 Result<range::Request> request, const RunOptions& options, Duration longest_wait)
    : loop_(loop),
      registry_(registry),
      entry_(std::move(entry)),
      request_(std::move(request)),
      background_(options.background),
      read_(entry_, with_wait({.wait = options.wait,
                               .until = options.until,
                               .max_bytes = options.max_bytes,
                               .quiet = options.quiet,
                               .until_port = options.until_port},
                              std::chrono::seconds(background_ ? 0 : 10))),
      last_chance_(os::from_now(longest_wait)) {}

void RunCall::start() {
  if (background_) started_ = registry_.check_slot(entry_->owner, Group::jobs);
  if (started_) started_ = registry_.launch(entry_, std::move(request_));
  if (!started_) return ready();
  if (background_) registry_.admit(entry_, id_prefix);
  // No end is in sight after that, so the wait is as good as over.
  const auto unconfirmed = when({&entry_->changed}, [entry = entry_] {
    return entry->lifecycle().phase() == Phase::unconfirmed ? std::optional(WaitEnd::elapsed) : std::nullopt;
  });
  wait_.begin(all_of({any_of({read_.begin(loop_), unconfirmed}),
                      start_had_its_time(loop_, entry_, *read_.options().wait)}),
              [this](WaitEnd why) {
                why_ = why;
                if (become_job_if_needed()) return answer();
                run_on_without_slot();
              });
}

bool RunCall::become_job_if_needed() {
  if (entry_->start_error()) return true;
  if (!registry_.is_admitted(*entry_)) {
    // One that has finished is kept, without a slot, if the rest of its output is to be fetched.
    if (entry_->settled() && !entry_->log.overflows(read_.options().max_bytes)) return true;
    if (!entry_->settled() && (!slot_ || !registry_.check_slot(entry_->owner, Group::jobs))) return false;
    registry_.admit(entry_, id_prefix);
  }
  registry_.request_id(*entry_);
  return true;
}

void RunCall::run_on_without_slot() {
  had_no_slot_ = true;
  const auto leaves_others = once(entry_->changed, [entry = entry_] { return entry->lingering(); });
  wait_.begin(any_of({at_rest(entry_), leaves_others, elapsed(loop_, os::until(last_chance_))}),
              [this](WaitEnd) {
                if (become_job_if_needed()) return answer();
                slot_ = registry_.check_slot(entry_->owner, Group::jobs);
                entry_->stop(StopCause::job_limit, {});
                wait_.begin(at_rest(entry_), [this](WaitEnd) {
                  become_job_if_needed();
                  answer();
                });
              });
}

void RunCall::answer() {
  wait_.begin(has_its_id(entry_), [this](WaitEnd) { ready(); });
}

Deferred<Result<JobReply>> RunCall::take() {
  if (auto error = entry_->start_error(); started_ && error && entry_->id().empty())
    started_ = fail(std::move(*error));
  if (!started_) return already<Result<JobReply>>(fail(started_.error()));
  return [read = read_.take(why_), slot = slot_, had_no_slot = had_no_slot_] {
    JobReply reply = read();
    reply.had_no_slot = had_no_slot;
    std::string& detail = reply.status.detail;
    if (!slot && reply.status.cause == StopCause::job_limit) {
      detail = slot.error().message + (detail.empty() ? "" : ". " + detail);
    }
    return reply;
  };
}

void RunCall::abandon() {
  wait_ = {};
  if (!registry_.is_admitted(*entry_)) entry_->remove_log();
  if (!background_ && started_) entry_->stop(StopCause::request, {});
}

}  // namespace paddock::work
