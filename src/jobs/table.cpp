#include "jobs/table.hpp"

#include <algorithm>

#include "owners/refusals.hpp"

namespace paddock::jobs {
namespace {

constexpr std::ptrdiff_t most_finished = 100;

}  // namespace

Table::Table(owners::IdCounter& ids, std::size_t places, Callback<JobInfo> on_settled)
    : ids_(ids), places_(places), on_settled_(std::move(on_settled)) {}

bool Table::has_place(const std::string& owner) const {
  const auto found = owners_.find(owner);
  if (found == owners_.end()) return places_ > 0;
  const auto takes_place = [](const Row& row) { return !row.kind.empty() && !row.entry->settled(); };
  return static_cast<std::size_t>(std::ranges::count_if(found->second, takes_place)) < places_;
}

Error Table::no_place() const {
  return {ErrorCode::limit_reached,
          "background job limit reached for this owner (limit: " + std::to_string(places_) +
              "). To make room, stop a job with job_stop, or wait for one to finish"};
}

Table::Row& Table::row_for(const std::shared_ptr<Entry>& entry) {
  Rows& rows = owners_[entry->owner];
  if (const auto known = std::ranges::find(rows, entry, &Row::entry); known != rows.end()) return *known;
  Row& row = rows.emplace_back(Row{entry});
  row.subscription = entry->changed.subscribe([this, &row] { update(row); });
  return row;
}

void Table::add_foreground(const std::shared_ptr<Entry>& entry) { row_for(entry); }

void Table::admit(const std::shared_ptr<Entry>& entry, std::string kind) {
  Row& row = row_for(entry);
  row.kind = std::move(kind);
  update(row);
}

void Table::update(Row& row) {
  Entry& entry = *row.entry;
  const bool started = entry.work() != nullptr ? !entry.work()->starting() : !entry.start_error();
  if (started && entry.id.empty() && !row.kind.empty()) {
    entry.id = ids_.next(row.kind);
    by_id_.emplace(entry.id, row.entry);
  }
  if (!entry.settled() || std::exchange(row.recorded, true)) return;

  const auto owner = owners_.find(entry.owner);
  if (entry.id.empty()) {
    owner->second.erase(std::ranges::find(owner->second, row.entry, &Row::entry));
    if (owner->second.empty()) owners_.erase(owner);
    return;
  }
  if (on_settled_) on_settled_(entry.info());
  clear_oldest(owner->second, row);
}

void Table::clear_oldest(Rows& rows, const Row& newest) {
  if (std::ranges::count_if(rows, &Row::recorded) <= most_finished) return;
  // The one that has only just finished stays, however early it started: its owner has yet to hear of it.
  const auto clearable = [&](const Row& row) { return row.recorded && &row != &newest; };
  auto oldest = std::ranges::find_if(
      rows, [&](const Row& row) { return clearable(row) && row.entry->log.fully_read(); });
  if (oldest == rows.end()) oldest = std::ranges::find_if(rows, clearable);
  by_id_.erase(oldest->entry->id);
  rows.erase(oldest);
}

Result<std::shared_ptr<Entry>> Table::find(const std::string& id,
                                           const std::optional<std::string>& owner) const {
  const auto found = by_id_.find(id);
  if (found == by_id_.end()) return owners::unknown("job", id);
  if (owner && found->second->owner != *owner) return owners::not_yours("job", id);
  return found->second;
}

Entries Table::entries(const std::optional<std::string>& owner) const {
  Entries entries;
  const auto [first, last] = owner ? owners_.equal_range(*owner) : std::pair(owners_.begin(), owners_.end());
  for (auto next = first; next != last; ++next) {
    for (const Row& row : next->second) entries.push_back(row.entry);
  }
  return entries;
}

std::vector<JobInfo> Table::take_settled(const std::string& owner) {
  std::vector<JobInfo> settled;
  const auto found = owners_.find(owner);
  if (found == owners_.end()) return settled;
  for (Row& row : found->second) {
    if (row.recorded && !std::exchange(row.announced, true)) settled.push_back(row.entry->info());
  }
  return settled;
}

}  // namespace paddock::jobs
