#include "work/registry.hpp"

#include <algorithm>
#include <limits>

#include "os/host/host.hpp"
#include "os/system/error.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::work {
namespace {

constexpr std::size_t terminal_slots = 10;
constexpr Retention::Limits job_retention{
    .per_owner = 100, .per_runtime = 10'000, .output_bytes = std::size_t{32} << 20, .ranks = true};
constexpr Retention::Limits terminal_retention{
    .per_owner = 10, .per_runtime = 100, .output_bytes = std::numeric_limits<std::size_t>::max()};

/// Leaves the host enough descriptors to look at the ranges that it has, and to stop them.
/// `held` counts those of the `live` ranges and of one more.
std::uint64_t most_live_ranges(std::uint64_t live, std::uint64_t held) {
  constexpr std::uint64_t reserve = 32;
  constexpr std::uint64_t for_each_range = 6;
  // Thousands of ranges do not all need their share of the spare ones at once.
  constexpr std::uint64_t enough_spare = 1536;
  const std::uint64_t usable = std::max(os::descriptor_limit(), reserve) - reserve;
  const std::uint64_t by_shares = std::max<std::uint64_t>(usable / for_each_range, 1);
  if (live > 0 && held > usable) return std::min(live, by_shares);  // A terminal takes more than its share.
  if (usable <= enough_spare) return by_shares;
  return std::max(by_shares, held + enough_spare <= usable ? live + 1 : live);
}

/// How many the host holds once the command runs: two for the keeper, and these.
std::uint64_t descriptors_for(const range::Request& request, const range::Context& context) {
  const bool on_terminal = request.order.attachment == wire::Attachment::terminal;
  return 2U + (context.hears_of_stopped_keepers ? 0U : 1U) + (on_terminal ? 6U : 0U) +
         (request.in ? 1U : 0U) + (request.out ? 1U : 0U) + (request.err ? 1U : 0U);
}

}  // namespace

Registry::Registry(range::Context& context, IdCounter& ids, LogStore& logs, std::size_t job_slots,
                   Callback<const Work&> on_job_settled)
    : context_(context),
      ids_(ids),
      logs_(logs),
      job_slots_(job_slots),
      on_job_settled_(std::move(on_job_settled)),
      finished_jobs_(job_retention),
      finished_terminals_(terminal_retention) {
  context.is_claimed = [this](const os::ProcessEntry& orphan) {
    return std::ranges::any_of(rows_, [&](const auto& row) { return row.second.work->claims(orphan); });
  };
  keeper_gone_ = context.keepers.keeper_gone.subscribe([this] {
    context_.reap_orphans();
    shrunk.notify();
  });
}

Result<void> Registry::check_open() const {
  if (closed_) return fail(ErrorCode::shut_down, "the runtime has shut down");
  return {};
}

Result<void> Registry::launch(const std::shared_ptr<RangeWork>& work, Result<range::Request> request) {
  if (auto open = check_open(); !open) return open;
  const std::uint64_t lasting = request ? descriptors_for(*request, context_) : 0;
  const std::uint64_t to_pass = request ? request->handles.size() : 0;
  if (const auto limit = most_live_ranges(live_ranges_, descriptors_ + lasting + to_pass);
      live_ranges_ >= limit) {
    return fail(ErrorCode::limit_reached,
                "too many live ranges (limit: " + std::to_string(limit) +
                    ", by the descriptor limit): stop a job or close a terminal first");
  }
  if (!request) return fail(request.error());
  try {
    work->launch(std::move(*request));
  } catch (const std::system_error& error) {
    work->abandon();
    return os::cannot("start the command", error.code());
  }
  if (auto error = work->start_error()) return fail(std::move(*error));
  Row& row = row_for(work);
  row.lasting_descriptors = lasting;
  row.descriptors_to_pass = to_pass;
  descriptors_ += lasting + to_pass;
  ++live_ranges_;
  return {};
}

Result<void> Registry::add(const WorkPtr& work) {
  return check_open().map([&] {
    give_log(*work);
    row_for(work);
  });
}

void Registry::borrow(ledger::RecordFile file, ShownTo shown_to) {
  const std::string id = file.read().name.id;
  if (closed_ || by_id_.contains(id)) return;
  const auto work = std::make_shared<RecordedWork>(context_, std::move(file), shown_to);
  work->id_ = id;
  work->id_requested_ = !id.empty();
  if (!id.empty()) by_id_.emplace(id, work);
  Row& row = row_for(work);
  row.stage = Row::Stage::borrowed;
  row.shown_to = shown_to;
  work->refresh();
}

Registry::Row& Registry::row_for(const WorkPtr& work) {
  const auto [serial, is_new] = serials_.try_emplace(work.get(), next_serial_++);
  Row& row = rows_[serial->second];
  if (!is_new) return row;
  row.work = work;
  row.subscription = work->changed.subscribe([this, &row] { update(row); });
  if (work->kind != Kind::range) by_owner_[work->owner].emplace(serial->second, &row);
  return row;
}

const Registry::Row* Registry::row_of(const Work& work) const {
  const auto serial = serials_.find(&work);
  return serial == serials_.end() ? nullptr : &rows_.at(serial->second);
}

Result<void> Registry::check_slot(const std::string& owner, Group group) const {
  const auto found = by_owner_.find(owner);
  const auto takes_slot = [&](const auto& listed) {
    const Row& row = *listed.second;
    return row.stage == Row::Stage::admitted && group_of(row.work->kind) == group && !row.work->settled();
  };
  const auto taken = found == by_owner_.end() ? 0 : std::ranges::count_if(found->second, takes_slot);
  if (std::cmp_less(taken, group == Group::jobs ? job_slots_ : terminal_slots)) return {};
  return fail(ErrorCode::limit_reached,
              group == Group::jobs
                  ? "background job limit reached for this owner (limit: " + std::to_string(job_slots_) +
                        "). To make room, stop a job, or wait for one to finish"
                  : "terminal limit reached for this owner (limit: 10). To make room, close one");
}

void Registry::admit(const WorkPtr& work, std::string id_prefix) {
  Row& row = row_for(work);
  row.stage = Row::Stage::admitted;
  row.id_prefix = std::move(id_prefix);
  update(row);
}

bool Registry::is_admitted(const Work& work) const {
  const Row* const row = row_of(work);
  return work.id_requested_ || (row != nullptr && row->stage != Row::Stage::foreground);
}

void Registry::request_id(Work& work) {
  if (std::exchange(work.id_requested_, true)) return;
  ids_.next(row_of(work)->id_prefix, [this, named = work.shared_from_this()](std::string id) {
    named->id_ = std::move(id);
    by_id_.emplace(named->id_, named);
    named->on_id();
    named->changed.notify();
  });
}

void Registry::update(Row& row) {
  const WorkPtr work = row.work;
  if (work->lifecycle().phase() != Phase::starting) descriptors_ -= std::exchange(row.descriptors_to_pass, 0);
  if (work->settled() && row.lasting_descriptors != 0) {
    descriptors_ -= std::exchange(row.lasting_descriptors, 0);
    --live_ranges_;
    shrunk.notify();
  }
  if (work->settled() && work->log_writer_) work->log_writer_->finish();
  const bool admitted = row.stage == Row::Stage::admitted;
  if (admitted && work->lifecycle().phase() != Phase::starting && !work->start_error()) request_id(*work);
  // An id that came at once has already brought the row here again.
  if (!work->settled() || work->awaits_id() || !row.subscription) return;
  if (work->id().empty()) return erase(*work);

  row.stage = Row::Stage::finished;
  row.subscription.reset();
  const bool is_job = group_of(work->kind) == Group::jobs;
  if (is_job && work->kind != Kind::recorded && on_job_settled_) on_job_settled_(*work);
  for (const Work* cleared : (is_job ? finished_jobs_ : finished_terminals_).add(*work)) {
    row_of(*cleared)->work->remove_log();
    erase(*cleared);
  }
}

void Registry::erase(const Work& work) {
  const Serial serial = serials_.extract(&work).mapped();
  if (const auto owner = by_owner_.find(work.owner); owner != by_owner_.end()) {
    owner->second.erase(serial);
    if (owner->second.empty()) by_owner_.erase(owner);
  }
  by_id_.erase(work.id());
  rows_.erase(serial);
}

Result<WorkPtr> Registry::find(const std::string& id, const std::optional<std::string>& owner,
                               Group group) const {
  const std::string noun = group == Group::jobs ? "job" : "terminal";
  const auto found = by_id_.find(id);
  if (found == by_id_.end() && owner) {
    const auto labelled = with_label(id, *owner, group);
    if (labelled.size() == 1) return labelled.front();
    std::vector<std::string> ids;
    ids.reserve(labelled.size());
    for (const WorkPtr& work : labelled) ids.push_back(work->id());
    if (!ids.empty())
      return fail(ErrorCode::refused, "'" + text::one_line(id) + "' is the label of " +
                                          text::join(ids, " and ") + ": give the id");
  }
  if (found == by_id_.end() || group_of(found->second->kind) != group ||
      (!owner && row_of(*found->second)->shown_to != ShownTo::all)) {
    return fail(ErrorCode::unknown_id, "unknown " + noun + " " + text::one_line(id));
  }
  if (owner && found->second->owner != *owner) {
    return fail(ErrorCode::wrong_owner, noun + " " + id + " belongs to another session");
  }
  WorkPtr work = found->second;
  work->refresh();
  return work;
}

std::vector<WorkPtr> Registry::with_label(const std::string& label, const std::string& owner,
                                          Group group) const {
  std::vector<WorkPtr> found = entries(owner);
  std::erase_if(found, [&, shown = text::one_line(label)](const WorkPtr& work) {
    return label.empty() || work->label != shown || work->id().empty() || group_of(work->kind) != group;
  });
  if (found.empty()) return found;
  const WorkPtr newest = found.back();
  std::erase_if(found, std::mem_fn(&Work::settled));
  return found.empty() ? std::vector{newest} : found;
}

std::vector<WorkPtr> Registry::entries(const std::optional<std::string>& owner) const {
  std::vector<WorkPtr> found;
  if (!owner) {
    for (const auto& [serial, row] : rows_) {
      if (row.shown_to == ShownTo::all) found.push_back(row.work);
    }
  } else if (const auto owners = by_owner_.find(*owner); owners != by_owner_.end()) {
    for (const auto& [serial, row] : owners->second) found.push_back(row->work);
  }
  for (const WorkPtr& work : found) work->refresh();
  return found;
}

std::vector<WorkPtr> Registry::take_settled(const std::string& owner) {
  std::vector<WorkPtr> settled;
  for (const WorkPtr& work : entries(owner)) {
    const auto serial = serials_.find(work.get());
    if (serial == serials_.end() || group_of(work->kind) != Group::jobs) continue;
    Row::Stage& stage = rows_.at(serial->second).stage;
    if (stage != Row::Stage::finished) continue;
    stage = Row::Stage::announced;
    work->end_seen = true;
    settled.push_back(work);
  }
  return settled;
}

std::vector<WorkPtr> Registry::archive(const std::string& owner) {
  finished_jobs_.on_archive(owner);
  std::vector<WorkPtr> in_progress = entries(owner);
  std::erase_if(in_progress, [](const WorkPtr& work) { return work->is_over(); });
  for (const auto& work : in_progress) work->stop(StopCause::archive, {});
  return in_progress;
}

void Registry::shut_down() {
  closed_ = true;
  context_.reuse_keepers = false;
  for (const auto& work : entries(std::nullopt)) work->shut_down();
  context_.keepers.dismiss_idle();
  logs_.remove_all();
}

bool Registry::has_work_in_progress() const {
  return std::ranges::any_of(rows_, [](const auto& row) {
    return row.second.work->kind != Kind::recorded && !row.second.work->lifecycle().at_rest();
  });
}

void Registry::abandon_all() {
  ids_.shut_down();
  std::vector<WorkPtr> all;
  all.reserve(rows_.size());
  for (const auto& [serial, row] : rows_) all.push_back(row.work);
  for (const auto& work : all) work->abandon();
  context_.keepers.abandon_all();
  on_job_settled_ = nullptr;
}

}  // namespace paddock::work
