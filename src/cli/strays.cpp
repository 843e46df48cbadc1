#include "cli/strays.hpp"

#include <algorithm>
#include <set>

#include "base/limits.hpp"
#include "cli/spared.hpp"
#include "containment/lineage.hpp"
#include "ledger/record.hpp"
#include "os/file/file.hpp"
#include "range/branch.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::cli {
namespace {

using agent::Kind;
using agent::Variables;
using containment::Program;

struct Stray {
  Kind agent;
  os::ProcessTable processes;  ///< The first is above the rest.
};

bool was_started_by(Kind agent, const Variables& variables) {
  switch (agent) {
    case Kind::claude:
      return !variables["CLAUDECODE"].empty() &&
             !(variables["CLAUDE_PID"].empty() && variables["CLAUDE_CODE_SESSION_ID"].empty());
    case Kind::codex: return !variables["CODEX_THREAD_ID"].empty();
    case Kind::gemini: return !variables["GEMINI_CLI"].empty();
    case Kind::opencode: break;
  }
  return !variables["OPENCODE_PID"].empty();
}

/// Codex has a folder of its own in its commands' `PATH`, and holds a lock there. Nothing without such a
/// folder.
std::optional<bool> is_codex_gone(const Variables& variables) {
  for (const std::string_view folder : text::split(variables["PATH"], ':')) {
    if (!text::contains(folder, "/codex-arg0")) continue;
    const os::Handle lock = os::open_shared(text::to_path(folder) / ".lock", os::Opening::existing);
    return !lock || os::try_lock(lock);
  }
  return std::nullopt;
}

class Search {
 public:
  Search() {
    os::ProcessTable own = table_;
    containment::take_inner_ranges(own);
    std::set<os::Pid> held;
    for (const ledger::Record& record : ledger::read_records()) {
      for (const os::ProcessEntry& member : record.view().list()) held.insert(member.id.pid);
    }
    for (const ledger::SparedTree& spared : ledger::read_spared()) {
      for (const os::ProcessEntry& member : spared.processes) held.insert(member.id.pid);
    }
    for (const os::ProcessEntry& entry : own) {
      if (!entry.zombie && !held.contains(entry.id.pid) && os::is_this_users(entry.id.pid) &&
          os::counts_pids_as_we_do(entry.id.pid))
        programs_.push_back(Program::read(entry));
    }
  }

  [[nodiscard]] std::vector<Stray> strays() const {
    std::vector<Stray> found;
    for (const Program& program : programs_) {
      std::vector<Kind> agents(agent::kinds.begin(), agent::kinds.end());
      std::erase_if(agents, [&](Kind agent) { return !was_started_by(agent, program.variables); });
      const auto is_over = [&](Kind agent) { return is_gone(agent, program); };
      if (agents.empty() || !has_lost_its_parent(program) || !std::ranges::all_of(agents, is_over)) continue;
      os::ProcessTable all =
          os::with_descendants(table_, [&](const auto& entry) { return entry.id == program.entry.id; });
      std::erase_if(all, [](const os::ProcessEntry& entry) { return entry.zombie; });
      if (!is_persons(program, all) && !holds_live_agent(all))
        found.push_back({agents.front(), std::move(all)});
    }
    return found;
  }

 private:
  [[nodiscard]] const os::ProcessEntry* entry_of(os::Pid pid) const {
    const auto found = std::ranges::find(table_, pid, [](const auto& entry) { return entry.id.pid; });
    return found == table_.end() ? nullptr : &*found;
  }

  static bool holds_live_agent(const os::ProcessTable& all) {
    return std::ranges::any_of(all, [&](const os::ProcessEntry& member) {
      const Variables variables(member.id.pid);
      return std::ranges::any_of(std::array{"CLAUDE_PID", "OPENCODE_PID"}, [&](const char* name) {
        const auto host = text::to_number<os::Pid>(variables[name]);
        return std::ranges::any_of(all, [&](const os::ProcessEntry& other) { return other.id.pid == host; });
      });
    });
  }

  /// A child has its parent's session, unless it has begun one of its own.
  [[nodiscard]] bool has_lost_its_parent(const Program& program) const {
    const os::ProcessEntry& entry = program.entry;
    const os::ProcessEntry* const parent = entry_of(entry.parent);
    return parent != nullptr && (parent->id.pid == 1 || parent->name == "systemd" ||
                                 (entry.session != entry.id.pid && entry.session != parent->session &&
                                  entry_of(entry.session) == nullptr));
  }

  [[nodiscard]] bool is_gone(Kind agent, const Program& program) const {
    const Variables& variables = program.variables;
    const auto pid =
        text::to_number<os::Pid>(variables[agent == Kind::claude ? "CLAUDE_PID" : "OPENCODE_PID"]);
    if (pid && (agent == Kind::claude || agent == Kind::opencode)) {
      const os::ProcessEntry* const holder = entry_of(*pid);
      return holder == nullptr || holder->zombie || os::is_older(program.entry, *holder);
    }
    if (const auto known = agent == Kind::codex ? is_codex_gone(variables) : std::nullopt) return *known;
    // Nothing names the agent's process, so any that could be it counts.
    return std::ranges::none_of(table_, [&](const os::ProcessEntry& other) {
      if (other.zombie || os::is_older(program.entry, other) || other.id == program.entry.id) return false;
      return may_be(agent, other);
    });
  }

  static bool may_be(Kind agent, const os::ProcessEntry& entry) {
    const auto names_it = [word = std::string(agent::word(agent))](const std::string& argument) {
      const std::string file = argument.substr(argument.rfind('/') + 1);
      return file == word || file.starts_with(word + ".") || text::contains(argument, "/" + word + "-cli/") ||
             text::contains(argument, "/" + word + "/versions/");
    };
    std::vector<std::string> words = os::arguments_of(entry.id.pid, 4096);
    std::erase_if(words, [](const std::string& word) { return word.starts_with('-'); });
    words.resize(2);
    return names_it(entry.name) || std::ranges::any_of(words, names_it);
  }

  /// By the evidence that would have spared it, or because the person is at it, as in a terminal that it has
  /// opened.
  [[nodiscard]] bool is_persons(const Program& program, os::ProcessTable all) const {
    const auto is_in_use = [](const os::ProcessEntry& entry) { return entry.id.pid == os::own_pid(); };
    if (program.entry.name.starts_with("paddock") || std::ranges::any_of(all, is_in_use)) return true;
    containment::Spared spared(containment::with_persons_names({.personal = true}), 0,
                               Variables(os::own_pid()));
    return !spared.take_from(all).empty() || is_from_persons_terminal(program);
  }

  /// An editor or a multiplexer that an agent has opened passes the variables on to all that the person
  /// starts there.
  [[nodiscard]] bool is_from_persons_terminal(const Program& program) const {
    const auto words = text::split(program.variables["TMUX"], ',');
    if (!words.empty() && words.front().ends_with("/default")) return true;
    const auto server = words.size() > 1 ? text::to_number<os::Pid>(words[1]) : std::nullopt;
    const os::Pid opener = server ? *server : program.entry.session;
    if (opener == program.entry.id.pid || entry_of(opener) == nullptr ||
        (!server && program.entry.foreground <= 0))
      return false;
    const Variables theirs(opener);
    return std::ranges::any_of(agent::kinds, [&](Kind agent) { return was_started_by(agent, theirs); });
  }

  os::ProcessTable table_ = os::process_table();
  std::vector<Program> programs_;
};

}  // namespace

json::Json list_orphans() {
  json::Json rows = json::Json::array();
  for (const auto& [agent, processes] : Search().strays()) {
    const os::Pid pid = processes.front().id.pid;
    rows.push_back(row_for_program(pid, text::one_line(os::command_line(pid)), processes));
    rows.back().update(
        {{"state", "orphan"}, {"owner", agent::word(agent)}, {"cwd", text::from_path(os::folder_of(pid))}});
  }
  return rows;
}

std::optional<StoppedProcesses> stop_orphan(std::int64_t pid) {
  for (const Stray& stray : Search().strays()) {
    const auto named =
        std::ranges::find(stray.processes, pid, [](const auto& member) { return member.id.pid; });
    if (named != stray.processes.end())
      return range::stop_branches({named->id}, os::process_table, agents_grace);
  }
  return std::nullopt;
}

}  // namespace paddock::cli
