#include "work/range_entry.hpp"

#include "base/limits.hpp"
#include "text/path.hpp"

namespace paddock::work {

// The registry holds the entry until its range has settled, and the range calls nothing after that.
RangeEntry::RangeEntry(range::Context& context, Kind its_kind, std::string its_owner,
                       std::string_view description)
    : Entry(its_kind, std::move(its_owner), description),
      range_(std::make_shared<range::LiveRange>(
          context,
          range::LiveRange::Handlers{
              .on_change =
                  [this] {
                    const auto self = shared_from_this();
                    publish();
                    on_range_changed();
                    changed.notify();
                  },
              .on_output = [this](Stream stream, std::string_view bytes) { on_output(stream, bytes); },
              .on_suspend = [this](int signal) { on_suspend(signal); }})) {}

void RangeEntry::publish() {
  if (kind != Kind::range) range_->publish({id(), owner, label, text::from_path(folder)});
}

Deferred<Status> RangeEntry::status() const {
  // A reply that comes straight after the start is spared a search for ports, unless one was waited for.
  constexpr Duration too_young_to_listen{5};
  const bool has_just_begun = os::since(made_at_) < too_young_to_listen && !port_awaited_ && !has_exited();
  return has_just_begun ? range_->status(already(os::ProcessTable())) : range_->status();
}

ConditionPtr launched(const std::shared_ptr<RangeEntry>& entry) {
  return once(entry->changed,
              [entry] { return !entry->range().launching() || entry->lifecycle().at_rest(); });
}

CommandEntry::CommandEntry(range::Context& context, std::string its_owner, std::string_view description)
    : RangeEntry(context, Kind::command, std::move(its_owner), description), after_exit_(context.loop) {}

bool CommandEntry::lingering() const {
  return exit_seen_ && !after_exit_.running() && lifecycle().phase() == Phase::running;
}

void CommandEntry::on_range_changed() {
  if (settled()) {
    after_exit_.cancel();
    log.close();
  } else if (has_exited() && !std::exchange(exit_seen_, true)) {
    after_exit_.start(leftover_time, [this] { changed.notify(); });
  }
}

}  // namespace paddock::work
