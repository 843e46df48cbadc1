#include "work/work.hpp"

#include "text/utf8.hpp"
#include "work/listening.hpp"

namespace paddock::work {

Work::Work(range::Context& its_context, Kind its_kind, std::string its_owner, std::string_view description)
    : context(its_context), kind(its_kind), owner(std::move(its_owner)), label(text::one_line(description)) {}

void Work::append(std::string_view bytes) {
  last_output_at_ = os::Clock::now();
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, output::Log::capacity / 4);
    bytes.remove_prefix(piece.size());
    store(piece);
    grew.notify();
  }
}

void Work::store(std::string_view bytes) {
  log.append(bytes);
  if (log_writer_) log_writer_->append(bytes);
}

Draft<Excerpt> Work::read(const ReadOptions& options) {
  const bool is_in_memory = !options.offset || *options.offset >= log.ring().begin() || !log_writer_;
  if (options.search.empty() && !options.tail && is_in_memory) return log.read(options);
  Draft<Excerpt> draft;
  draft.surveys.emplace_back(
      [options, backlog = output::Backlog{{log.ring().begin(), std::string(log.ring().from(0))},
                                          log.closed(),
                                          log_writer_ ? log_writer_->reader() : nullptr}](Excerpt& excerpt) {
        excerpt = backlog.read(options);
      });
  return draft;
}

Draft<std::optional<LogFile>> Work::log_file() const {
  Draft<std::optional<LogFile>> draft;
  if (!log_writer_) return draft;
  draft.value.emplace();
  draft.include(log_writer_->describe(), [](std::optional<LogFile>& file) -> LogFile& { return *file; });
  return draft;
}

std::size_t Work::size_in_memory() const {
  std::size_t size = log.size_in_memory();
  if (!recipe) return size;
  for (const std::string& word : recipe->argv) size += word.size();
  for (const auto& [name, value] : recipe->env) size += name.size() + (value ? value->size() : 0);
  return size + recipe->script.size() + (recipe->input ? recipe->input->size() : 0);
}

void Work::keep_log_in(LogStore& store) {
  log.before_first_drop = [this, &store](std::string_view so_far) {
    // A command that has ended without becoming a job cannot be asked about again.
    if (settled() && !id_requested_) return;
    log_writer_ = store.open([this](bool held) { hold_output(held); });
    if (!log_writer_) return;
    log_writer_->append(so_far);
    if (settled()) log_writer_->finish();
  };
}

void Work::remove_log() {
  log.before_first_drop = nullptr;
  if (log_writer_) std::exchange(log_writer_, nullptr)->remove();
}

Draft<Status> Work::full_status() const {
  Draft<Status> draft(status());
  range::Scan scan = members();
  const Status& known = draft.value;
  const bool names_any = !known.spared.empty() || !known.leftovers.empty() || !known.processes.empty();
  if (!scan && !(names_any && discretion.hides())) return draft;
  draft.surveys.emplace_back([scan = std::move(scan), tact = discretion](Status& status) {
    if (scan) scan.add_members(status, scan());
    for (auto* const list : {&status.processes, &status.spared, &status.leftovers}) tact.apply(*list);
  });
  return draft;
}

Draft<JobInfo> Work::info() const {
  Draft<JobInfo> draft({id_, owner, label, {}, folder, end_seen, {}, command_line});
  draft.include(full_status(), [](JobInfo& job) -> Status& { return job.status; });
  draft.include(log_file(), [](JobInfo& job) -> auto& { return job.log; });
  return draft;
}

Draft<std::vector<JobInfo>> info_of(const std::vector<WorkPtr>& all) {
  std::vector<Draft<JobInfo>> drafts;
  drafts.reserve(all.size());
  for (const WorkPtr& work : all) drafts.push_back(work->info());
  return gathered(std::move(drafts));
}

ConditionPtr Work::outcome(const ReadOptions& options) {
  // A read that consumes nothing is not what tells the owner of the exit.
  return once(changed, [self = shared_from_this(), consumes = options.consumes(), port = options.until_port] {
    // After `server &`, the listener is still to come.
    return self->settled() || (consumes && self->exit_is_news() && !(port && self->status().exit_code == 0));
  });
}

ConditionPtr has_its_id(const WorkPtr& work) {
  return once(work->changed, [work] { return !work->awaits_id(); });
}

ConditionPtr at_rest(const WorkPtr& work) {
  return once(work->changed, [work] { return work->lifecycle().at_rest() && !work->awaits_id(); });
}

ConditionPtr end_of_read(const WorkPtr& work, const ReadOptions& options) {
  os::Loop& loop = work->context.loop;
  return any_of({work->outcome(options), listening(work, options),
                 silence(loop, work->grew, options.quiet, !options.fresh && work->has_unread_output()),
                 elapsed(loop, options.wait)});
}

ReadOptions with_wait(ReadOptions options, Duration otherwise) {
  options.wait = options.wait_or(otherwise);
  return options;
}

}  // namespace paddock::work
