#include "containment/spared.hpp"

#include <algorithm>

#include "agent/errands.hpp"
#include "base/titles.hpp"
#include "containment/lineage.hpp"
#include "os/host/host.hpp"
#include "os/process/memory.hpp"
#include "os/process/traces.hpp"
#include "os/thread/within.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::containment {
namespace {

constexpr Duration time_to_read_programs = std::chrono::seconds(1);

bool has(const std::vector<os::ProcessId>& list, const os::ProcessId& id) {
  return std::ranges::find(list, id) != list.end();
}

bool is_part_of_engine(const os::ProcessEntry& entry) {
  return text::lists_word(
      " conmon conmonrs slirp4netns pasta pasta.avx2 rootlessport aardvark-dns catatonit fuse-overlayfs ",
      entry.name);
}

}  // namespace

os::ProcessTable without_engines(os::ProcessTable members) {
  const std::vector<os::ProcessId> engines = ids(os::with_descendants(members, is_part_of_engine));
  std::erase_if(members, [&](const os::ProcessEntry& entry) { return has(engines, entry.id); });
  return members;
}

bool Spared::uses_engine() const {
  std::error_code absent;
  return !sign_of_engine_.empty() && std::filesystem::exists(sign_of_engine_, absent);
}

void spare_also(Sparing& rules, std::string_view name) {
  if (name == "none") rules.personal = rules.installers = false;
  if (name != "none") rules.programs.push_back(text::from_path(text::to_path(name).filename()));
}

Sparing with_persons_names(Sparing rules) {
  if (!os::has_signals()) return {};
  const std::string names = os::variable("PADDOCK_SPARE").value_or("");
  for (const std::string_view name : text::split(names, ',')) {
    if (!text::trim(name).empty()) spare_also(rules, text::trim(name));
  }
  return rules;
}

std::vector<Program> Spared::read_programs(const os::ProcessTable& members) {
  const auto read = has_met_stuck_process_ ? std::nullopt : os::within(time_to_read_programs, [members] {
    std::vector<Program> programs(members.size());
    std::ranges::transform(members, programs.begin(), Program::read);
    return programs;
  });
  if (read) return *read;
  has_met_stuck_process_ = true;
  std::vector<Program> named(members.size());
  std::ranges::transform(members, named.begin(),
                         [](const os::ProcessEntry& entry) { return Program{entry}; });
  return named;
}

bool Spared::is_errand(const Program& program, const os::ProcessTable& members) const {
  // One that a running command is waiting for is that command's, and ends with it.
  const auto parent =
      std::ranges::find(members, program.entry.parent, [](const auto& each) { return each.id.pid; });
  const os::Pid session = program.entry.session;
  if (parent != members.end() && (session == os::first_session() || session == leader_)) return false;
  return (rules_.installers && agent::is_installer(program.line())) ||
         (rules_.personal && agent::is_hooks_work(program.variables, users_));
}

std::vector<SparedProgram> Spared::choose(const os::ProcessTable& members) {
  os::ProcessTable living = members;
  std::erase_if(living, [](const os::ProcessEntry& entry) { return entry.zombie; });
  // An inner range knows best what belongs to its own command.
  os::ProcessTable outer = living;
  take_inner_ranges(outer);
  // What a terminal's own shell has in the background is no part of the command that runs there.
  std::erase_if(outer, [&](const os::ProcessEntry& entry) {
    return entry.parent == leader_ && entry.session == leader_ && entry.foreground > 0 &&
           entry.group != entry.foreground && entry.group != leader_;
  });
  commands_own_ = ids(os::with_descendants(outer, [&](const os::ProcessEntry& entry) {
    return entry.id.pid == leader_ || has(condemned_, entry.id);
  }));
  const auto is_open = [&](const os::ProcessEntry& entry) {
    return entry.id.pid != leader_ && !has(known_, entry.id) && !has(engines_, entry.id);
  };
  if (std::ranges::none_of(living, is_open)) return {};

  const std::vector<Program> programs = read_programs(living);
  Belonging belonging(programs, users_);
  const auto is_free = [&](const Program& program) { return !has(commands_own_, program.entry.id); };
  std::vector<SparedProgram> chosen;
  for (const Program& program : programs) {
    if (!is_open(program.entry)) continue;
    const Program* root = &program;
    const auto is_named = [&](const std::string& name) { return program.is_called(name); };
    const bool may_be_persons = rules_.personal && is_free(program);
    if (program.is_called(titles::kept)) {
      // Its own host is being stopped, and so it may seem to be the command's.
    } else if (rules_.personal && agent::is_shared_service(program.line())) {
      if (!service_ || os::is_older(program.entry, *service_)) service_ = program.entry;
    } else if (may_be_persons && belonging.is_seen(program)) {
      while (const Program* const launcher = belonging.launcher_of(*root)) root = launcher;
    } else if (!(may_be_persons && belonging.is_shared(program)) && !is_errand(program, members) &&
               !(is_free(program) && std::ranges::any_of(rules_.programs, is_named))) {
      continue;
    }
    if (std::ranges::count(chosen, root->entry.id, &SparedProgram::id) == 0)
      chosen.push_back({root->entry.id, text::one_line(root->line())});
  }
  return chosen;
}

os::ProcessTable Spared::with_offspring(const os::ProcessTable& members,
                                        std::vector<os::ProcessId> roots) const {
  os::ProcessTable spared;
  const auto is_offspring = [&](const os::ProcessEntry& entry) {
    if (entry.id.pid == leader_) return false;
    if (has(roots, entry.id) || (service_ && !os::is_older(entry, *service_))) return true;
    const os::Pid author = os::author_of_mark(entry.id.pid);
    return author != 0 && std::ranges::find(roots, author, &os::ProcessId::pid) != roots.end();
  };
  // An agent among the offspring has given its own a mark of its own.
  for (std::size_t count = 0; count < roots.size(); roots = ids(spared)) {
    count = roots.size();
    spared = os::with_descendants(members, is_offspring);
  }
  return spared;
}

os::ProcessTable Spared::take_from(os::ProcessTable& members) {
  if (!has_rules()) return {};
  const auto is_engines = [&](const os::ProcessEntry& entry) {
    return entry.id.pid != leader_ && (has(engines_, entry.id) || is_part_of_engine(entry));
  };
  if (uses_engine()) engines_ = ids(os::with_descendants(members, is_engines));
  std::vector<SparedProgram> chosen = choose(members);
  std::vector<os::ProcessId> roots = known_;
  roots.insert(roots.end(), engines_.begin(), engines_.end());
  for (const SparedProgram& program : chosen) roots.push_back(program.id);
  os::ProcessTable spared = with_offspring(members, ids(lineage(members, 0, roots)));
  for (SparedProgram& program : chosen) {
    const os::Pid parent = std::ranges::find(spared, program.id, &os::ProcessEntry::id)->parent;
    if (std::ranges::any_of(spared, [&](const auto& entry) { return entry.id.pid == parent; })) continue;
    // What it starts from now on is spared too, even if that loses its parent and falls to the keeper.
    os::put_mark(program.id, {.author = program.id.pid});
    programs_.push_back(std::move(program));
  }
  // What a spared program has left behind must stay in sight too.
  const auto first =
      std::ranges::find_if(spared, [&](const auto& entry) { return !has(engines_, entry.id); });
  if (first != spared.end() && programs().empty())
    programs_.push_back({first->id, text::one_line(first->name)});
  const auto known_before = std::exchange(known_, ids(spared));
  std::erase_if(members, [&](const os::ProcessEntry& entry) { return has(known_, entry.id); });
  std::erase_if(spared, [&](const os::ProcessEntry& entry) { return has(known_before, entry.id); });
  const int own_rank = spared.empty() ? 0 : os::own_sacrifice_rank();
  for (const os::ProcessEntry& entry : spared) {
    if (!has(engines_, entry.id)) os::set_sacrifice_rank(entry.id.pid, own_rank);
  }
  return spared;
}

std::vector<SparedProgram> Spared::programs() const {
  std::vector<SparedProgram> living = programs_;
  std::erase_if(living, [](const SparedProgram& program) { return !os::is_alive(program.id); });
  return living;
}

}  // namespace paddock::containment
