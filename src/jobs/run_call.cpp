#include "jobs/run_call.hpp"

#include "base/failure.hpp"
#include "jobs/command_work.hpp"

namespace paddock::jobs {
namespace {

constexpr const char* command_kind = "bash";
constexpr const char* no_place_reason = "job limit";

Duration wait_of(const RunOptions& options) {
  return options.wait.value_or(std::chrono::seconds(options.background && options.until.empty() ? 0 : 10));
}

}  // namespace

RunCall::RunCall(os::Loop& loop, range::Ranges& ranges, Table& table, std::shared_ptr<Entry> entry,
                 Result<range::Request> request, RunOptions options)
    : loop_(loop),
      ranges_(ranges),
      table_(table),
      entry_(std::move(entry)),
      request_(std::move(request)),
      options_(std::move(options)),
      last_chance_(loop) {}

void RunCall::start() {
  started_ = options_.background && !table_.has_place(entry_->owner)
                 ? fail(table_.no_place())
                 : CommandWork::start(loop_, ranges_, std::move(request_), *entry_);
  if (!started_) return ready();
  if (options_.background) {
    table_.admit(entry_, command_kind);
  } else {
    table_.add_foreground(entry_);
  }
  wait_.emplace(
      loop_, entry_,
      ReadOptions{.wait = wait_of(options_), .until = options_.until, .max_bytes = options_.max_bytes},
      [this] { step(); });
}

void RunCall::step() {
  if (!waiting()) return;
  if (entry_->settled()) return ready();
  if (entry_->work()->starting() || (!wait_->end() && !entry_->at_rest())) return;
  if (entry_->id.empty()) {
    if (out_of_places_ || !table_.has_place(entry_->owner)) return do_without_place();
    table_.admit(entry_, command_kind);
  }
  ready();
}

void RunCall::do_without_place() {
  if (entry_->at_rest()) return ready();
  if (out_of_places_) return;
  const Duration left = options_.wait_without_place - os::since(called_at_);
  if (left > Duration(0) && !entry_->work()->lingering()) return last_chance_.start(left, [this] { step(); });
  out_of_places_ = true;
  entry_->stop(no_place_reason);
}

Result<JobReply> RunCall::take() {
  if (!started_) return fail(started_.error());
  if (entry_->start_error()) return fail(*entry_->start_error());
  JobReply reply = wait_->reply();
  if (entry_->id.empty() && entry_->settled() && (reply.output.skipped || reply.output.dropped_bytes != 0)) {
    table_.admit(entry_, command_kind);
    reply.id = entry_->id;
  }
  if (out_of_places_ && reply.status.reason == no_place_reason) {
    reply.status.detail =
        table_.no_place().message + (reply.status.detail.empty() ? "" : ". " + reply.status.detail);
  }
  return reply;
}

void RunCall::abandon() {
  wait_.reset();
  if (!options_.background) entry_->stop("stopped");
}

}  // namespace paddock::jobs
