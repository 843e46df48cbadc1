#include "guard/tickets.hpp"

#include <algorithm>

namespace paddock::guard {

void Tickets::issue(const std::string& ticket, Call call, Act act) {
  // Nobody tells us of a call that the host has denied.
  constexpr std::size_t most_kept = 64;
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [&](const Entry& entry) { return entry.ticket == ticket; });
  if (entries_.size() == most_kept) entries_.pop_front();
  entries_.push_back({ticket, std::move(call), std::move(act)});
}

std::optional<Call> Tickets::grant(const std::string& ticket) {
  const std::lock_guard lock(mutex_);
  const auto entry = std::ranges::find(entries_, ticket, &Entry::ticket);
  if (entry == entries_.end() || std::exchange(entry->is_granted, true)) return std::nullopt;
  return entry->call;
}

bool Tickets::redeem(const Act& act, const std::string& ticket) {
  const std::lock_guard lock(mutex_);
  const auto entry = std::ranges::find_if(entries_, [&](const Entry& each) {
    return each.is_granted && each.act == act && (ticket.empty() || each.ticket == ticket);
  });
  if (entry == entries_.end()) return false;
  entries_.erase(entry);
  return true;
}

std::optional<int> standing_of(os::Pid caller) {
  const auto helper = os::inspect(caller);
  std::optional<int> between;
  // Windows has no sessions. But there a command is always below its shell.
  if (!helper || !helper->name.starts_with("paddock")) return between;
  os::find_ancestor([&](const os::ProcessEntry& ancestor, int distance) {
    if (ancestor.id.pid == helper->parent && ancestor.session == helper->session) between = distance - 1;
    return between.has_value();
  });
  return between;
}

}  // namespace paddock::guard
