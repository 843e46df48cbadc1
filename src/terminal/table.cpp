#include "terminal/table.hpp"

#include <algorithm>

#include "owners/refusals.hpp"

namespace paddock::terminal {
namespace {

constexpr std::ptrdiff_t most_live = 10;
constexpr std::ptrdiff_t most_ended = 10;
constexpr std::ptrdiff_t most_ended_of_all = 100;

}  // namespace

Result<void> Table::check_place(const std::string& owner) const {
  const auto is_live = [&](const Row& row) {
    return row.session->owner == owner && !row.session->range().finished();
  };
  if (std::ranges::count_if(rows_, is_live) < most_live) return {};
  return fail(ErrorCode::limit_reached,
              "terminal limit reached for this owner (limit: 10). To make room, use terminal_close");
}

void Table::add(const std::shared_ptr<Session>& session) {
  const auto row = rows_.insert(rows_.end(), {session});
  row->subscription = session->changed.subscribe([this, row] { update(row); });
}

void Table::update(std::list<Row>::iterator row) {
  Session& session = *row->session;
  if (session.range().starting()) return;
  if (session.range().start_error()) {
    rows_.erase(row);
    return;
  }
  if (session.id.empty()) session.id = ids_.next("term");
  if (!session.range().finished()) return;
  row->subscription.reset();
  rows_.splice(rows_.end(), rows_, row);  // So that they are cleared in the order in which they ended.
  const auto keep_at_most = [&](std::ptrdiff_t most, const auto& counts) {
    if (std::ranges::count_if(rows_, counts) >= most) rows_.erase(std::ranges::find_if(rows_, counts));
  };
  const auto ended = [&](const Row& other) { return &other != &*row && !other.subscription; };
  keep_at_most(most_ended,
               [&](const Row& other) { return ended(other) && other.session->owner == session.owner; });
  keep_at_most(most_ended_of_all, ended);
}

Result<std::shared_ptr<Session>> Table::find(const std::string& id,
                                             const std::optional<std::string>& owner) const {
  const auto found = std::ranges::find_if(rows_, [&](const Row& row) { return row.session->id == id; });
  if (id.empty() || found == rows_.end()) return owners::unknown("terminal", id);
  if (owner && found->session->owner != *owner) return owners::not_yours("terminal", id);
  return found->session;
}

Sessions Table::sessions(const std::optional<std::string>& owner) const {
  Sessions found;
  for (const Row& row : rows_) {
    if (!row.session->done_with() && (!owner || row.session->owner == *owner)) found.push_back(row.session);
  }
  return found;
}

}  // namespace paddock::terminal
