#include "work/job_read.hpp"

#include "work/listening.hpp"

namespace paddock::work {
namespace {

/// A program that fails often says so in words that match, just before it exits. So a match ends the wait
/// only once it is this old, or the job has settled.
constexpr Duration time_to_exit{100};

class Printed final : public Condition {
 public:
  Printed(os::Loop& loop, EntryPtr entry, std::shared_ptr<output::Search> search)
      : entry_(std::move(entry)),
        search_(std::move(search)),
        delay_(loop),
        subscription_(entry_->grew.subscribe([this] {
          if (search_->check()) changed.notify();
        })) {}

  std::optional<WaitEnd> check() override {
    const auto why = search_->check();
    if (why == WaitEnd::matched && !std::exchange(matched_, true)) {
      const Duration left = time_to_exit - entry_->silent_for();
      if (left > Duration(0) && entry_->kind == Kind::command)
        delay_.start(left, [this] { changed.notify(); });
    }
    return delay_.running() ? std::nullopt : why;
  }

 private:
  EntryPtr entry_;
  std::shared_ptr<output::Search> search_;
  os::Timer delay_;
  Notifier::Subscription subscription_;
  bool matched_ = false;
};

}  // namespace

ConditionPtr JobRead::begin(os::Loop& loop) {
  search_ = std::make_shared<output::Search>(entry_->log, options_);
  const bool wants_text = !options_.until.empty() || options_.until_output;
  return any_of({wants_text ? std::make_shared<Printed>(loop, entry_, search_) : nullptr,
                 end_of_read(loop, entry_, options_)});
}

Deferred<JobReply> JobRead::take(WaitEnd why) {
  // More may have happened since the wait ended.
  const auto printed = search_->check();
  if (entry_->settled()) {
    why = WaitEnd::finished;
  } else if (printed) {
    why = *printed;
  } else if (why == WaitEnd::elapsed) {
    why = entry_->outcome(options_)->check().value_or(why);
  }
  if (!options_.offset && entry_->has_exited()) entry_->finish_reported = true;
  if (!options_.offset && entry_->settled()) entry_->end_seen = true;

  JobReply reply{{}, entry_->log.read(options_), why, search_->matched_line()};
  if (why == WaitEnd::elapsed && options_.wait > Duration(0)) reply.silent_for = entry_->silent_for();
  return [reply = std::move(reply), info = entry_->info(), processes = entry_->processes(),
          port = options_.until_port]() mutable {
    static_cast<JobInfo&>(reply) = info();
    if (reply.wait == WaitEnd::elapsed && port && has_port(reply.status.ports, *port)) {
      reply.wait = WaitEnd::listening;
      reply.silent_for.reset();
    }
    if (reply.silent_for) reply.running = processes();
    return std::move(reply);
  };
}

}  // namespace paddock::work
