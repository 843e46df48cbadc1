#pragma once

#include <vector>

#include "agent/role.hpp"
#include "containment/spared.hpp"
#include "os/process/traces.hpp"
#include "sentry/sentry.hpp"

namespace paddock::sentry {

/// What one agent has started. A mark proves that a process descends from the agent, and its variables say
/// whether through a hook, a server or a command. Nobody is taken without both. Linux only.
class Offspring {
 public:
  explicit Offspring(const Agent& agent);

  /// Marks the agent, and what it had started before. Its servers get a second mark, which vouches for their
  /// descendants even if those overwrite their variables, as a browser does.
  void mark() const;

  /// One snapshot of the servers, the commands, those that were `known` to be theirs, and all below these.
  [[nodiscard]] os::ProcessTable work(const os::ProcessTable& known);
  /// Those of the commands that are no longer below the agent.
  [[nodiscard]] os::ProcessTable leftovers();
  /// Those of `known` that still live, and all below them.
  [[nodiscard]] os::ProcessTable remains_of(const os::ProcessTable& known);

 private:
  [[nodiscard]] agent::Role role_of(os::Pid pid) const;
  /// `unknown` for a process that does not descend from the agent.
  [[nodiscard]] agent::Role proven_role_of(os::Pid pid) const;
  void mark_early_orphans() const;
  os::ProcessTable gather(const std::function<bool(const os::ProcessEntry&)>& is_root);

  Agent agent_;
  agent::Variables before_;
  os::Mark of_agent_;
  os::Mark of_servers_;
  containment::Spared spared_{containment::with_persons_names({.personal = true, .installers = true}), 0,
                              before_};
};

}  // namespace paddock::sentry
