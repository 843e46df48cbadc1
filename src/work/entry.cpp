#include "work/entry.hpp"

#include "text/utf8.hpp"

namespace paddock::work {

Entry::Entry(Kind its_kind, std::string its_owner, std::string_view description)
    : kind(its_kind), owner(std::move(its_owner)), label(text::one_line(description)) {}

void Entry::append(std::string_view bytes) {
  last_output_at_ = os::Clock::now();
  log.append(bytes);
  if (log_writer_) log_writer_->append(bytes);
  grew.notify();
}

void Entry::keep_log_in(LogStore& store) {
  log.before_first_drop = [this, &store](std::string_view so_far) {
    // A command that has ended without becoming a job cannot be asked about again.
    if (settled() && !id_requested_) return;
    log_writer_ = store.open([this](bool held) { hold_output(held); });
    if (!log_writer_) return;
    log_writer_->append(so_far);
    if (settled()) log_writer_->finish();
  };
}

void Entry::remove_log() {
  log.before_first_drop = nullptr;
  if (log_writer_) std::exchange(log_writer_, nullptr)->remove();
}

Deferred<JobInfo> Entry::info() const {
  return [info = JobInfo{id_, owner, label, {}, folder, end_seen}, look_up = status(),
          log_file = log_writer_ ? log_writer_->describe() : nullptr]() mutable {
    info.status = look_up();
    if (log_file) info.log = log_file();
    return std::move(info);
  };
}

ConditionPtr Entry::outcome(const ReadOptions& options) {
  // A read at an offset consumes nothing, so it is not what tells the owner of the exit.
  return once(changed, [self = shared_from_this(), consumes = !options.offset] {
    return self->settled() || (consumes && self->exit_is_news());
  });
}

ConditionPtr has_its_id(const EntryPtr& entry) {
  return once(entry->changed, [entry] { return !entry->awaits_id(); });
}

ConditionPtr at_rest(const EntryPtr& entry) {
  return once(entry->changed, [entry] { return entry->lifecycle().at_rest() && !entry->awaits_id(); });
}

ConditionPtr end_of_read(os::Loop& loop, const EntryPtr& entry, const ReadOptions& options) {
  return any_of(
      {entry->outcome(options), options.until_port ? entry->listens_on(*options.until_port) : nullptr,
       silence(loop, entry->grew, options.quiet, entry->has_unread_output()), elapsed(loop, options.wait)});
}

ReadOptions with_wait(ReadOptions options, Duration otherwise) {
  options.wait = options.wait_or(otherwise);
  return options;
}

}  // namespace paddock::work
