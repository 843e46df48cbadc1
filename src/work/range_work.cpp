#include "work/range_work.hpp"

#include "text/path.hpp"

namespace paddock::work {

// The registry holds the work until its range has settled, and the range calls nothing after that.
RangeWork::RangeWork(range::Context& its_context, Kind its_kind, std::string its_owner,
                     std::string_view description)
    : Work(its_context, its_kind, std::move(its_owner), description),
      range_(std::make_shared<range::LiveRange>(
          context,
          range::LiveRange::Handlers{
              .on_change =
                  [this] {
                    const auto self = shared_from_this();
                    if (!id().empty()) on_id();  // It may have come while the command was starting.
                    on_range_changed();
                    changed.notify();
                  },
              .on_output = [this](Stream stream, std::string_view bytes) { on_output(stream, bytes); }})) {}

void RangeWork::launch(range::Request request) {
  folder = text::to_path(request.order.folder);
  if (kind != Kind::range) {
    request.order.name = name();
    discretion = request.discretion;
  }
  range_->launch(std::move(request));
}

wire::Name RangeWork::name() const {
  return {id(), owner, label, text::from_path(folder), command_line == label ? "" : command_line};
}

Result<void> RangeWork::hand_over() {
  range_->catch_up();
  return range_->hand_over(log.ring().from(0));
}

void RangeWork::on_range_changed() {
  if (settled()) log.close();
}

ConditionPtr launched(const std::shared_ptr<RangeWork>& work) {
  return once(work->changed, [work] { return !work->range().launching() || work->lifecycle().at_rest(); });
}

}  // namespace paddock::work
