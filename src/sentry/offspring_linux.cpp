#include "sentry/offspring.hpp"

#include <algorithm>

#include "containment/lineage.hpp"
#include "ledger/history.hpp"
#include "ledger/record.hpp"

namespace paddock::sentry {
namespace {

using agent::Role;

bool wears(os::Pid pid, os::Mark mark) { return os::descent_of(pid, mark) == os::Descent::proven; }

bool lists(const os::ProcessTable& table, const os::ProcessEntry& entry) {
  return std::ranges::find(table, entry.id, &os::ProcessEntry::id) != table.end();
}

}  // namespace

Offspring::Offspring(const Agent& agent)
    : agent_(agent),
      before_(agent.process.pid),
      of_agent_{agent.process.pid, 2 * agent.process.start + 1},
      of_servers_{agent.process.pid, 2 * agent.process.start + 2} {}

Role Offspring::role_of(os::Pid pid) const {
  return agent::role_of(agent_.kind, agent::Variables(pid), before_);
}

Role Offspring::proven_role_of(os::Pid pid) const {
  const bool is_servers = wears(pid, of_servers_);
  if (!is_servers && !wears(pid, of_agent_)) return Role::unknown;
  // A terminal that the agent has opened, as in tmux or an editor, passes on the mark to what the person
  // types.
  const agent::Variables variables(pid);
  for (const char* name : {"TMUX", "STY", "TERM_PROGRAM", "WINDOWID"}) {
    if (!variables[name].empty() && variables[name] != before_[name]) return Role::unknown;
  }
  return is_servers ? Role::server : agent::role_of(agent_.kind, variables, before_);
}

void Offspring::mark() const {
  const os::Pid inherited = os::author_of_mark(agent_.process.pid);
  os::put_mark(agent_.process, of_agent_);  // First, since servers may be starting at this moment.
  const os::ProcessTable below = os::descendants(agent_.process);
  const os::ProcessTable of_servers = os::with_descendants(below, [&](const os::ProcessEntry& entry) {
    return entry.parent == agent_.process.pid && role_of(entry.id.pid) == Role::server;
  });
  for (const os::ProcessEntry& entry : below) {
    // Any other mark is that of a range, of a spared program, or of an agent under this one.
    const os::Pid author = os::author_of_mark(entry.id.pid);
    if (author == inherited || author == agent_.process.pid)
      os::put_mark(entry.id, lists(of_servers, entry) ? of_servers_ : of_agent_);
  }
  if (inherited != agent_.process.pid) mark_early_orphans();
}

/// A server may have started a daemon before the agent had its mark. Claude Code names the chat to both.
void Offspring::mark_early_orphans() const {
  if (agent_.kind != agent::Kind::claude) return;
  constexpr std::string_view chat = "CLAUDE_CODE_SESSION_ID";
  const agent::Variables own(os::own_pid());
  for (const os::ProcessEntry& entry : os::process_table()) {
    if (entry.id.start < agent_.process.start || os::author_of_mark(entry.id.pid) != 0) continue;
    const agent::Variables variables(entry.id.pid);
    if (variables[chat] == own[chat] && agent::role_of(agent_.kind, variables, before_) == Role::server)
      os::put_mark(entry.id, of_servers_);
  }
}

os::ProcessTable Offspring::gather(const std::function<bool(const os::ProcessEntry&)>& is_root) {
  os::ProcessTable found = os::with_descendants(os::process_table(), [&](const os::ProcessEntry& entry) {
    return entry.id != agent_.process && entry.id.start >= agent_.process.start && is_root(entry);
  });
  // A keeper stops its range when its own host has gone. It needs no help, and would ask a second time.
  containment::take_inner_ranges(found);
  std::erase_if(found,
                [&](const os::ProcessEntry& entry) { return entry.zombie || entry.id.pid == os::own_pid(); });
  spared_.take_from(found);
  for (const containment::SparedProgram& program : spared_.programs())
    ledger::note_spared(program, {.owner = std::string(agent::word(agent_.kind))},
                        ledger::history::usual_file());
  return found;
}

os::ProcessTable Offspring::work(const os::ProcessTable& known) {
  // Claude Code's commands have keepers, unless the person has chosen another shell.
  const bool with_commands = agent_.kind == agent::Kind::gemini;
  return gather([&](const os::ProcessEntry& entry) {
    const Role role = proven_role_of(entry.id.pid);
    return role == Role::server || (role == Role::command && with_commands) || lists(known, entry);
  });
}

os::ProcessTable Offspring::leftovers() {
  const os::ProcessTable followed = os::descendants(agent_.process);
  const auto is_followed = [&](const os::ProcessEntry& entry) {
    return std::ranges::find(followed, entry.session, &os::ProcessEntry::session) != followed.end();
  };
  return gather([&](const os::ProcessEntry& entry) {
    return proven_role_of(entry.id.pid) == Role::command && !is_followed(entry);
  });
}

os::ProcessTable Offspring::remains_of(const os::ProcessTable& known) {
  return gather([&](const os::ProcessEntry& entry) { return lists(known, entry); });
}

}  // namespace paddock::sentry
