#include "jobs/wait.hpp"

namespace paddock::jobs {

Wait::Wait(os::Loop& loop, std::shared_ptr<Entry> entry, ReadOptions options,
           const std::function<void()>& on_news)
    : entry_(std::move(entry)),
      options_(std::move(options)),
      search_(entry_->log, options_),
      timer_(loop),
      changes_(entry_->changed.subscribe(on_news)) {
  if (!options_.until.empty() || options_.until_output) growth_ = entry_->grew.subscribe(on_news);
  if (options_.wait > Duration(0)) timer_.start(options_.wait, on_news);
}

std::optional<WaitEnd> Wait::end() {
  if (entry_->settled()) return WaitEnd::finished;
  if (const auto found = search_.check()) return found;
  if (!options_.offset && !entry_->exit_reported && entry_->work()->lingering()) return WaitEnd::finished;
  if (!timer_.running()) return WaitEnd::elapsed;
  return std::nullopt;
}

JobReply Wait::reply() {
  const WaitEnd why =
      end().value_or(WaitEnd::finished);  // Another reader may have been told of the exit first.
  JobReply reply{entry_->info(), entry_->log.read(options_), why};
  if (!options_.offset && (reply.status.exit_code || reply.status.signal)) entry_->exit_reported = true;
  return reply;
}

}  // namespace paddock::jobs
