#include "work/entry.hpp"

#include "output/search.hpp"
#include "text/utf8.hpp"

namespace paddock::work {

Entry::Entry(Kind its_kind, std::string its_owner, std::string_view description)
    : kind(its_kind), owner(std::move(its_owner)), label(text::one_line(description)) {}

void Entry::append(std::string_view bytes) {
  log.append(bytes);
  grew.notify();
}

Deferred<JobInfo> Entry::info() const {
  return [info = JobInfo{id_, owner, label, {}, folder, end_seen}, look_up = status()]() mutable {
    info.status = look_up();
    return std::move(info);
  };
}

ConditionPtr Entry::outcome(const ReadOptions& options) {
  const auto self = shared_from_this();
  ConditionPtr printed;
  if (!options.until.empty() || options.until_output) {
    printed =
        when({&grew}, [self, search = output::Search(log, options)]() mutable { return search.check(); });
  }
  // A read at an offset consumes nothing, so it is not what tells the owner of the exit.
  const auto exit_is_news = [self] { return self->lingering() && !self->finish_reported; };
  return any_of({once(changed, [self] { return self->settled(); }), printed,
                 options.offset ? nullptr : once(changed, exit_is_news)});
}

Deferred<JobReply> Entry::read(const ReadOptions& options, WaitEnd why) {
  // More may have happened since the wait ended.
  if (why == WaitEnd::elapsed || settled()) why = outcome(options)->check().value_or(why);
  if (!options.offset && has_exited()) finish_reported = true;
  if (!options.offset && settled()) end_seen = true;
  return [look_up = info(), output = log.read(options), why]() mutable {
    return JobReply{look_up(), std::move(output), why};
  };
}

ConditionPtr has_its_id(const EntryPtr& entry) {
  return once(entry->changed, [entry] { return !entry->awaits_id(); });
}

ConditionPtr at_rest(const EntryPtr& entry) {
  return once(entry->changed, [entry] { return entry->lifecycle().at_rest() && !entry->awaits_id(); });
}

ConditionPtr end_of_read(os::Loop& loop, const EntryPtr& entry, const ReadOptions& options) {
  return any_of({entry->outcome(options),
                 silence(loop, entry->grew, options.quiet, entry->has_unread_output()),
                 elapsed(loop, options.wait)});
}

ReadOptions with_wait(ReadOptions options, Duration otherwise) {
  if (options.wait == default_wait) {
    options.wait = options.until.empty() && !options.quiet ? otherwise : std::chrono::seconds(10);
  } else if (options.wait < default_wait / 2) {
    options.wait -= default_wait;  // The caller has added to the default, taking it for 0.
  }
  return options;
}

}  // namespace paddock::work
