#include "warden/census.hpp"

#include <algorithm>
#include <set>

#include "containment/evidence.hpp"

namespace paddock::warden {
namespace {

constexpr os::Pid init = 1;
constexpr int most_snapshots = 4;
constexpr Duration time_to_exec = std::chrono::seconds(1);

/// Takes the roots out of the table, with all below them.
os::ProcessTable take_trees(os::ProcessTable& table,
                            const std::function<bool(const os::ProcessEntry&)>& is_root) {
  os::ProcessTable taken = os::with_descendants(table, is_root);
  std::set<os::Pid> pids;
  for (const os::ProcessEntry& entry : taken) pids.insert(entry.id.pid);
  std::erase_if(table, [&](const os::ProcessEntry& entry) { return pids.contains(entry.id.pid); });
  return taken;
}

}  // namespace

Census::Census(const os::ProcessId& app, const Tokens& tokens, const Desk::News& news)
    : app_(app),
      tokens_(tokens),
      news_(news),
      warden_(os::inspect(os::own_pid()).value_or(os::ProcessEntry())) {}

void Census::recall(Token token, os::Pid leader, const os::ProcessId& leaders_id,
                    const os::ProcessTable& members) {
  if (token == tokens_.resting()) return;
  if (leader != 0) leader_of_[token] = leader;
  if (os::exists(leaders_id)) leaders_[leader] = {leaders_id, token};
  for (const os::ProcessEntry& member : members) members_[member.id.pid] = {member.id, token};
}

std::optional<Token> Census::token_by_mark(os::Pid pid) const {
  // An app that runs under ours has a warden of its own, which wears the mark that the app was born with.
  constexpr int deepest = 16;
  auto mark = marks_.at(pid);
  for (int depth = 0; mark && depth < deepest; ++depth, mark = os::wardens_mark_on(mark->author)) {
    if (mark->author == warden_.id.pid) return tokens_.token_of(*mark);
    if (os::inspect(mark->author).value_or(os::ProcessEntry()).name != warden_.name) break;
  }
  return std::nullopt;
}

/// A process has none in the middle of an exec. If we passed over it, its range might be closed as empty.
std::string Census::environment_of(const os::ProcessId& process) const {
  for (;; std::this_thread::sleep_for(Duration(1))) {
    if (auto environment = os::first_environment(process.pid)) return std::move(*environment);
    if (!os::is_alive(process) || os::out_of_reach(process.pid) || os::since(began_) > time_to_exec)
      return {};
  }
}

std::optional<Token> Census::token_by_variable(const os::ProcessEntry& entry) {
  // A service that is handed work may be handed the environment with it, but stays the parent of that work.
  const bool is_child_or_orphan =
      entry.parent == app_.pid || entry.parent == init || entry.parent == warden_.parent;
  if (!news_.uses_variable || !is_child_or_orphan || !os::may_be_kin(entry.id.pid)) return std::nullopt;
  for (const Token token : containment::tokens_in(environment_of(entry.id))) {
    // Checked last: if the pid still means that process, the variable was its own.
    if (tokens_.has(token) && os::exists(entry.id)) return token;
  }
  is_stale_ = is_stale_ || !os::is_alive(entry.id);
  return std::nullopt;
}

std::optional<Token> Census::own_token(const os::ProcessEntry& entry) {
  const auto leader = leaders_.find(entry.id.pid);
  if (leader != leaders_.end()) return leader->second.token;
  if (const auto worn = token_by_mark(entry.id.pid); worn && worn != tokens_.resting()) return worn;
  if (const auto known = members_.find(entry.id.pid); known != members_.end() && known->second.id == entry.id)
    return known->second.token;
  for (const os::Pid head : {entry.group, entry.session}) {
    if (const auto found = leaders_.find(head); found != leaders_.end()) return found->second.token;
  }
  return token_by_variable(entry);
}

/// One thread may fork, unhooked, while the app wears the mark for another's child. As process 1, though, the
/// app is the parent of every orphan.
bool Census::is_stray(const os::ProcessEntry& entry, Token token) const {
  const auto leader = leader_of_.find(token);
  return entry.parent == app_.pid && app_.pid != init && leader != leader_of_.end() &&
         leader->second != entry.id.pid;
}

std::map<Token, os::ProcessTable> Census::take() {
  for (int snapshots = 1;; ++snapshots) {
    is_stale_ = false;
    auto ranges = sort_snapshot();
    if (!is_stale_ || snapshots == most_snapshots) return ranges;
  }
}

std::map<Token, os::ProcessTable> Census::sort_snapshot() {
  os::ProcessTable table;
  for (auto& [entry, mark] : os::marked_processes(app_.start)) {
    if (entry.id == app_ || entry.id == warden_.id) continue;
    marks_[entry.id.pid] = mark;
    table.push_back(std::move(entry));
  }
  // A fork of the app that has become no other program may be the app itself, going on as a daemon.
  take_trees(table, [&](const os::ProcessEntry& entry) {
    return marks_.at(entry.id.pid) && news_.app_images.contains(os::image_of(entry.id.pid));
  });

  std::map<os::Pid, Token> token_of;
  for (const os::ProcessEntry& entry : table) {
    if (const auto token = own_token(entry)) token_of[entry.id.pid] = *token;
  }
  const auto has_token = [&](const os::ProcessEntry& entry) { return token_of.contains(entry.id.pid); };
  os::ProcessTable resting = take_trees(table, [&](const os::ProcessEntry& entry) {
    return has_token(entry) && is_stray(entry, token_of[entry.id.pid]);
  });
  std::map<Token, os::ProcessTable> ranges;
  for (os::ProcessEntry& entry : take_trees(table, has_token)) {
    const Token token = has_token(entry) ? token_of[entry.id.pid] : token_of[entry.parent];
    token_of[entry.id.pid] = token;
    ranges[token].push_back(std::move(entry));
  }
  std::ranges::move(
      take_trees(table, [&](const auto& entry) { return token_by_mark(entry.id.pid).has_value(); }),
      std::back_inserter(resting));
  if (!resting.empty()) ranges[tokens_.resting()] = std::move(resting);
  return ranges;
}

bool has_inner_warden(const os::ProcessEntry& member) {
  const auto mark = os::wardens_mark_on(member.id.pid);
  const auto warden = mark && mark->author != os::own_pid() ? os::inspect(mark->author) : std::nullopt;
  // The inner app wears such a mark too while it forks, and is older than its warden.
  return warden && std::tie(warden->id.start, warden->id.pid) < std::tie(member.id.start, member.id.pid);
}

}  // namespace paddock::warden
