#include "work/job_read.hpp"

#include "work/listening.hpp"

namespace paddock::work {
namespace {

/// A program that fails often says so in words that match, just before it exits. So a match ends the wait
/// only once it is this old, or the job has settled.
constexpr Duration time_to_exit{100};

class Printed final : public Condition {
 public:
  Printed(WorkPtr work, std::shared_ptr<output::Search> search)
      : work_(std::move(work)),
        search_(std::move(search)),
        delay_(work_->context.loop),
        subscription_(work_->grew.subscribe([this] {
          if (search_->check()) changed.notify();
        })) {}

  std::optional<WaitEnd> check() override {
    const auto why = search_->check();
    if (why == WaitEnd::matched && !std::exchange(matched_, true)) {
      const Duration left = time_to_exit - work_->silent_for();
      if (left > Duration(0) && work_->kind == Kind::command)
        delay_.start(left, [this] { changed.notify(); });
    }
    return delay_.running() ? std::nullopt : why;
  }

 private:
  WorkPtr work_;
  std::shared_ptr<output::Search> search_;
  os::Timer delay_;
  Notifier::Subscription subscription_;
  bool matched_ = false;
};

}  // namespace

ConditionPtr JobRead::begin() {
  search_ = std::make_shared<output::Search>(work_->log, options_);
  const bool wants_text = !options_.until.empty() || options_.until_output;
  return any_of(
      {wants_text ? std::make_shared<Printed>(work_, search_) : nullptr, end_of_read(work_, options_)});
}

Draft<JobReply> JobRead::take(WaitEnd why) {
  // More may have happened since the wait ended.
  const auto printed = search_->check();
  if (work_->settled()) {
    why = WaitEnd::finished;
  } else if (printed) {
    why = *printed;
  } else if (why == WaitEnd::elapsed) {
    why = work_->outcome(options_)->check().value_or(why);
  }
  if (options_.consumes() && work_->has_exited()) work_->finish_reported = true;
  if (options_.consumes() && work_->settled()) work_->end_seen = true;

  Draft<JobReply> draft({{}, {}, why, search_->matched_line()});
  draft.include(work_->read(options_), [](JobReply& reply) -> Excerpt& { return reply.output; });
  draft.subject = work_.get();
  draft.include(work_->info(), [](JobReply& reply) -> JobInfo& { return reply; });
  if (why != WaitEnd::elapsed) return draft;
  if (options_.wait > Duration(0)) draft.value.silent_for = work_->silent_for();
  draft.then([scan = work_->members(), discretion = work_->discretion,
              port = awaited_port(options_)](JobReply& reply) {
    if (port && has_port(reply.status.ports, *port)) {
      reply.wait = WaitEnd::listening;
      reply.silent_for.reset();
    }
    if (reply.silent_for) reply.running = containment::describe(scan());
    discretion.apply(reply.running);
  });
  return draft;
}

}  // namespace paddock::work
