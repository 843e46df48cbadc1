#include "range/takeover.hpp"

#include <algorithm>

#include "base/reasons.hpp"
#include "base/titles.hpp"
#include "containment/lineage.hpp"
#include "engine/custody.hpp"
#include "ledger/record.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::range {
namespace {

std::string name_and_pid(os::Pid pid) {
  const auto entry = os::inspect(pid);
  return (entry ? text::one_line(entry->name) : "a process") + " (pid " + std::to_string(pid) + ")";
}

}  // namespace

std::string unconfirmed(const std::string& cause) { return "could not confirm the range is gone: " + cause; }

Lifecycle::Details keeper_lost(std::optional<Proof> proof) {
  return {StopCause::keeper_lost, reasons::of(StopCause::keeper_lost),
          proof ? "" : unconfirmed("its keeper was killed"), proof};
}

Lifecycle::Details unproven(const Lifecycle& so_far, const std::vector<Container>& containers) {
  if (std::ranges::any_of(containers, engine::may_still_run))
    return {so_far.cause(), so_far.reason(), unconfirmed(why_unconfirmed(containers))};
  return {so_far.cause(), so_far.reason().empty() ? "process table unreadable" : so_far.reason(),
          unconfirmed("the process table could not be read whole")};
}

std::string why_unconfirmed(const std::vector<Container>& containers) {
  std::vector<std::string> names;
  for (const Container& container : containers) {
    if (engine::may_still_run(container)) names.push_back(container.name);
  }
  return "the engine has not confirmed the end of the container " + text::join(names, ", ");
}

std::string why_unconfirmed(const os::ProcessTable& remaining) {
  if (remaining.empty()) return "the keeper has given no proof";
  for (const auto& entry : remaining) {
    if (const os::Pid tracer = os::tracer_of(entry.id.pid)) {
      return name_and_pid(entry.id.pid) + " cannot end until its tracer, " + name_and_pid(tracer) +
             ", lets go of it";
    }
  }
  const bool refused =
      std::ranges::any_of(remaining, [](const auto& entry) { return os::out_of_reach(entry.id.pid); });
  return refused ? "there is no permission to kill what remains" : "processes have outlived the kill";
}

bool kill_for_lost_keeper(containment::RangeView& view, const Context& context, os::Worker::Gate& gate) {
  const bool remains = view.kill_without_keeper();
  // Once the gate has shut, nothing is taken for an orphan.
  const auto ask = [&gate](const auto& question) {
    bool answer = true;
    gate.enter([&] { answer = question(); });
    return answer;
  };
  if (ask([&] { return !context.adopts_orphans; })) return remains;
  // What earlier ranges have spared has fallen to us too.
  std::vector<os::ProcessId> spared;
  for (const ledger::SparedTree& tree : ledger::read_spared())
    std::ranges::copy(containment::ids(tree.processes), std::back_inserter(spared));
  const bool orphans = containment::orphans::kill(
      view.keeper(), [&](os::Pid pid) { return ask([&] { return context.is_own_child(pid); }); },
      [&](const os::ProcessEntry& orphan) {
        return orphan.name == titles::drain || std::ranges::count(spared, orphan.id) != 0 ||
               ask([&] { return context.is_claimed(orphan); });
      });
  return orphans || remains;
}

}  // namespace paddock::range
