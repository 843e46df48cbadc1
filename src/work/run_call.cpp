#include "work/run_call.hpp"

#include "base/failure.hpp"
#include "base/limits.hpp"
#include "base/reasons.hpp"
#include "work/under_way.hpp"

namespace paddock::work {
namespace {

constexpr const char* id_prefix = "bash";

}  // namespace

ConditionPtr start_had_its_time(const std::shared_ptr<RangeWork>& work, Duration wait) {
  // A caller who asks for no wait at all is asking only whether it starts.
  const Duration time = wait > Duration(0) ? std::max(wait, Duration(250)) : Duration(1000);
  return any_of({launched(work), elapsed(work->context.loop, time)});
}

RunCall::RunCall(Registry& registry, std::shared_ptr<RangeWork> work, Result<range::Request> request,
                 const RunOptions& options, Duration longest_wait, WorkPtr predecessor)
    : registry_(registry),
      work_(std::move(work)),
      request_(std::move(request)),
      predecessor_(std::move(predecessor)),
      background_(options.background),
      awaits_early_failure_(background_ && !options.wait && !work_->recipe->script.empty()),
      read_(work_, with_wait({.wait = options.wait,
                              .until = options.until,
                              .max_bytes = options.max_bytes,
                              .quiet = options.quiet,
                              .until_port = options.until_port},
                             background_ ? Duration(0) : standard_wait)),
      last_chance_(os::from_now(longest_wait)) {
  if (request_) request_->order.leftovers = {wire::LeftoverRule::Fate::reported, leftover_time};
}

void RunCall::start() {
  if (!predecessor_ || !request_) return launch();
  if (predecessor_->lifecycle().state() == State::kept) {
    started_ = fail(ErrorCode::refused,
                    std::exchange(predecessor_, nullptr)->id() + " is the user's now, by 'paddock keep'");
    return ready();
  }
  if (std::exchange(predecessor_->is_replaced, true)) {
    started_ = fail(ErrorCode::refused, std::exchange(predecessor_, nullptr)->id() +
                                            " has been restarted already. Its label names the new job");
    return ready();
  }
  predecessor_->stop(StopCause::request, reasons::restarted);
  wait_.begin(at_rest(predecessor_), [this](WaitEnd /*why*/) { succeed_predecessor(); });
}

void RunCall::succeed_predecessor() {
  if (!predecessor_->lifecycle().proof()) {
    started_ = fail(ErrorCode::refused, "nothing was started, because " + predecessor_->id() +
                                            " is not known to be gone: " + predecessor_->status().detail);
    return ready();
  }
  predecessor_->end_seen = true;
  // The stop takes nothing from the new job's time.
  const auto spent = os::Clock::now() - request_->made_at;
  request_->made_at += spent;
  if (auto& deadline = request_->order.deadline; deadline < os::Clock::time_point::max() - spent)
    deadline += spent;
  launch();
}

void RunCall::launch() {
  if (background_) started_ = registry_.check_slot(work_->owner, Group::jobs);
  if (started_) started_ = registry_.launch(work_, std::move(request_));
  if (!started_) return ready();
  registry_.give_log(*work_);
  if (background_) registry_.admit(work_, id_prefix);
  // No end is in sight after that, so the wait is as good as over.
  const auto unconfirmed = when({&work_->changed}, [work = work_] {
    return work->lifecycle().phase() == Phase::unconfirmed ? std::optional(WaitEnd::elapsed) : std::nullopt;
  });
  wait_.begin(
      all_of({any_of({read_.begin(), unconfirmed,
                      predecessor_ ? elapsed(work_->context.loop, os::until(last_chance_)) : nullptr}),
              start_had_its_time(work_, *read_.options().wait),
              awaits_early_failure_ && read_.options().wait == Duration(0) ? under_way(work_) : nullptr}),
      [this](WaitEnd why) {
        why_ = why;
        if (become_job_if_needed()) return answer();
        run_on_without_slot();
      });
}

bool RunCall::become_job_if_needed() {
  if (work_->start_error()) return true;
  if (!registry_.is_admitted(*work_)) {
    // One that has finished is kept, without a slot, if the rest of its output is to be fetched.
    if (work_->settled() && !work_->log.overflows(read_.options().max_bytes)) return true;
    if (!work_->settled() && (!slot_ || !registry_.check_slot(work_->owner, Group::jobs))) return false;
    registry_.admit(work_, id_prefix);
  }
  registry_.request_id(*work_);
  return true;
}

void RunCall::run_on_without_slot() {
  had_no_slot_ = true;
  const auto leaves_others = once(work_->changed, [work = work_] { return work->lingering(); });
  wait_.begin(any_of({at_rest(work_), leaves_others, elapsed(work_->context.loop, os::until(last_chance_))}),
              [this](WaitEnd) {
                if (become_job_if_needed()) return answer();
                slot_ = registry_.check_slot(work_->owner, Group::jobs);
                work_->stop(StopCause::job_limit, {});
                wait_.begin(at_rest(work_), [this](WaitEnd) {
                  become_job_if_needed();
                  answer();
                });
              });
}

void RunCall::answer() {
  wait_.begin(has_its_id(work_), [this](WaitEnd) { ready(); });
}

Draft<Result<JobReply>> RunCall::take() {
  if (auto error = work_->start_error(); started_ && error && work_->id().empty())
    started_ = fail(std::move(*error));
  if (!started_ && predecessor_ && request_) predecessor_->is_replaced = false;
  if (!started_) return {fail(started_.error())};
  Draft<JobReply> read = read_.take(why_);
  read.value.had_no_slot = had_no_slot_;
  if (Status& status = read.value.status; !slot_ && status.cause == StopCause::job_limit)
    status.detail = slot_.error().message + (status.detail.empty() ? "" : ". " + status.detail);
  return succeeded(std::move(read));
}

void RunCall::abandon() {
  wait_ = {};
  if (!registry_.is_admitted(*work_)) work_->remove_log();
  if (!registry_.is_admitted(*work_) && predecessor_ && request_) predecessor_->is_replaced = false;
  if (!background_ && started_) work_->stop(StopCause::request, {});
}

}  // namespace paddock::work
