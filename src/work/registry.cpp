#include "work/registry.hpp"

#include <algorithm>
#include <limits>

#include "os/host/host.hpp"
#include "os/system/error.hpp"
#include "text/path.hpp"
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
                   Callback<Deferred<JobInfo>> on_job_settled)
    : context_(context),
      ids_(ids),
      logs_(logs),
      job_slots_(job_slots),
      on_job_settled_(std::move(on_job_settled)),
      finished_jobs_(job_retention),
      finished_terminals_(terminal_retention) {
  context.is_claimed = [this](const os::ProcessEntry& orphan) {
    return std::ranges::any_of(rows_, [&](const auto& row) { return row.second.entry->claims(orphan); });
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

Result<void> Registry::launch(const std::shared_ptr<RangeEntry>& entry, Result<range::Request> request) {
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
  entry->folder = text::to_path(request->order.folder);
  try {
    entry->range().launch(std::move(*request));
  } catch (const std::system_error& error) {
    entry->abandon();
    return os::cannot("start the command", error.code());
  }
  if (auto error = entry->start_error()) return fail(std::move(*error));
  if (entry->kind == Kind::command) entry->keep_log_in(logs_);
  Row& row = row_for(entry);
  row.lasting_descriptors = lasting;
  row.descriptors_to_pass = to_pass;
  descriptors_ += lasting + to_pass;
  ++live_ranges_;
  return {};
}

Result<void> Registry::add(const EntryPtr& entry) {
  return check_open().map([&] {
    entry->keep_log_in(logs_);
    row_for(entry);
  });
}

void Registry::borrow(const EntryPtr& entry, const std::string& id) {
  entry->id_requested_ = true;
  entry->id_ = id;
  by_id_.emplace(id, entry);
  row_for(entry).stage = Row::Stage::borrowed;
}

Registry::Row& Registry::row_for(const EntryPtr& entry) {
  const auto [serial, is_new] = serials_.try_emplace(entry.get(), next_serial_++);
  Row& row = rows_[serial->second];
  if (!is_new) return row;
  row.entry = entry;
  row.subscription = entry->changed.subscribe([this, &row] { update(row); });
  if (entry->kind != Kind::range) by_owner_[entry->owner].emplace(serial->second, &row);
  return row;
}

const Registry::Row* Registry::row_of(const Entry& entry) const {
  const auto serial = serials_.find(&entry);
  return serial == serials_.end() ? nullptr : &rows_.at(serial->second);
}

Result<void> Registry::check_slot(const std::string& owner, Group group) const {
  const auto found = by_owner_.find(owner);
  const auto takes_slot = [&](const auto& listed) {
    const Row& row = *listed.second;
    return row.stage == Row::Stage::admitted && group_of(row.entry->kind) == group && !row.entry->settled();
  };
  const auto taken = found == by_owner_.end() ? 0 : std::ranges::count_if(found->second, takes_slot);
  if (std::cmp_less(taken, group == Group::jobs ? job_slots_ : terminal_slots)) return {};
  return fail(ErrorCode::limit_reached,
              group == Group::jobs
                  ? "background job limit reached for this owner (limit: " + std::to_string(job_slots_) +
                        "). To make room, stop a job, or wait for one to finish"
                  : "terminal limit reached for this owner (limit: 10). To make room, close one");
}

void Registry::admit(const EntryPtr& entry, std::string id_prefix) {
  Row& row = row_for(entry);
  row.stage = Row::Stage::admitted;
  row.id_prefix = std::move(id_prefix);
  update(row);
}

void Registry::transfer(Entry& entry, std::string owner) {
  if (entry.settled()) return;
  const Serial serial = serials_.at(&entry);
  forget_owner(entry, serial);
  entry.owner = std::move(owner);
  by_owner_[entry.owner].emplace(serial, &rows_.at(serial));
}

void Registry::forget_owner(const Entry& entry, Serial serial) {
  const auto owner = by_owner_.find(entry.owner);
  if (owner == by_owner_.end()) return;
  owner->second.erase(serial);
  if (owner->second.empty()) by_owner_.erase(owner);
}

bool Registry::is_admitted(const Entry& entry) const {
  const Row* const row = row_of(entry);
  return entry.id_requested_ || (row != nullptr && row->stage != Row::Stage::foreground);
}

void Registry::request_id(Entry& entry) {
  if (std::exchange(entry.id_requested_, true)) return;
  ids_.next(row_of(entry)->id_prefix, [this, named = entry.shared_from_this()](std::string id) {
    named->id_ = std::move(id);
    by_id_.emplace(named->id_, named);
    named->on_id();
    named->changed.notify();
  });
}

void Registry::update(Row& row) {
  const EntryPtr entry = row.entry;
  if (entry->lifecycle().phase() != Phase::starting)
    descriptors_ -= std::exchange(row.descriptors_to_pass, 0);
  if (entry->settled() && row.lasting_descriptors != 0) {
    descriptors_ -= std::exchange(row.lasting_descriptors, 0);
    --live_ranges_;
    shrunk.notify();
  }
  if (entry->settled() && entry->log_writer_) entry->log_writer_->finish();
  const bool admitted = row.stage == Row::Stage::admitted;
  if (admitted && entry->lifecycle().phase() != Phase::starting && !entry->start_error()) request_id(*entry);
  // An id that came at once has already brought the row here again.
  if (!entry->settled() || entry->awaits_id() || !row.subscription) return;
  if (entry->id().empty()) return erase(*entry);

  row.stage = Row::Stage::finished;
  row.subscription.reset();
  const bool is_job = group_of(entry->kind) == Group::jobs;
  if (is_job && entry->kind != Kind::borrowed && on_job_settled_) on_job_settled_(entry->info());
  for (const Entry* cleared : (is_job ? finished_jobs_ : finished_terminals_).add(*entry)) {
    row_of(*cleared)->entry->remove_log();
    erase(*cleared);
  }
}

void Registry::erase(const Entry& entry) {
  const Serial serial = serials_.extract(&entry).mapped();
  forget_owner(entry, serial);
  by_id_.erase(entry.id());
  rows_.erase(serial);
}

Result<EntryPtr> Registry::find(const std::string& id, const std::optional<std::string>& owner,
                                Group group) const {
  const std::string noun = group == Group::jobs ? "job" : "terminal";
  const auto found = by_id_.find(id);
  if (found == by_id_.end() || group_of(found->second->kind) != group ||
      (!owner && found->second->kind == Kind::borrowed)) {
    return fail(ErrorCode::unknown_id, "unknown " + noun + " " + text::one_line(id));
  }
  if (owner && found->second->owner != *owner) {
    return fail(ErrorCode::wrong_owner, noun + " " + id + " belongs to another session");
  }
  return found->second;
}

std::vector<EntryPtr> Registry::entries(const std::optional<std::string>& owner) const {
  std::vector<EntryPtr> found;
  if (!owner) {
    for (const auto& [serial, row] : rows_) {
      if (row.entry->kind != Kind::borrowed) found.push_back(row.entry);
    }
  } else if (const auto owners = by_owner_.find(*owner); owners != by_owner_.end()) {
    for (const auto& [serial, row] : owners->second) found.push_back(row->entry);
  }
  return found;
}

std::vector<EntryPtr> Registry::take_settled(const std::string& owner) {
  std::vector<EntryPtr> settled;
  const auto found = by_owner_.find(owner);
  if (found == by_owner_.end()) return settled;
  for (const auto& [serial, row] : found->second) {
    if (row->stage != Row::Stage::finished || group_of(row->entry->kind) != Group::jobs) continue;
    row->stage = Row::Stage::announced;
    row->entry->end_seen = true;
    settled.push_back(row->entry);
  }
  return settled;
}

std::vector<EntryPtr> Registry::archive(const std::string& owner) {
  finished_jobs_.on_archive(owner);
  std::vector<EntryPtr> in_progress = entries(owner);
  std::erase_if(in_progress,
                [](const EntryPtr& entry) { return entry->is_over() || entry->kind == Kind::borrowed; });
  for (const auto& entry : in_progress) entry->stop(StopCause::archive, {});
  return in_progress;
}

void Registry::shut_down(Duration grace) {
  closed_ = true;
  context_.reuse_keepers = false;
  for (const auto& entry : entries(std::nullopt)) entry->shut_down(grace);
  context_.keepers.dismiss_idle();
  logs_.remove_all();
}

void Registry::abandon_all() {
  ids_.shut_down();
  for (const auto& entry : entries(std::nullopt)) entry->abandon();
  context_.keepers.abandon_all();
  on_job_settled_ = nullptr;
}

}  // namespace paddock::work
