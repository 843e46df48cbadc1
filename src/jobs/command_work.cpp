#include "jobs/command_work.hpp"

#include "base/failure.hpp"

namespace paddock::jobs {
namespace {

/// Others often end just after the command, like the `tee` in `> >(tee log)`.
constexpr Duration time_to_follow{100};

}  // namespace

Result<void> CommandWork::start(os::Loop& loop, range::Ranges& ranges, Result<range::Request> request,
                                Entry& entry) {
  // The table holds the entry until the range has finished.
  auto range =
      ranges.start(std::move(request), {[&entry](Stream, std::string_view bytes) { entry.append(bytes); }});
  if (!range) return fail(range.error());
  entry.attach(std::make_unique<CommandWork>(loop, std::move(*range), entry));
  return {};
}

CommandWork::CommandWork(os::Loop& loop, std::shared_ptr<range::LiveRange> range, Entry& entry)
    : range_(std::move(range)),
      entry_(entry),
      subscription_(range_->changed.subscribe([this] { on_range_changed(); })),
      after_exit_(loop) {}

void CommandWork::on_range_changed() {
  if ((facts().exit_code || facts().signal) && !lingering_ && !after_exit_.running()) {
    after_exit_.start(time_to_follow, [this] {
      lingering_ = true;
      entry_.on_work_changed();
    });
  }
  entry_.on_work_changed();
}

}  // namespace paddock::jobs
