#pragma once

// The runtimes of Paddock's own programs.

#include <paddock/runtime.hpp>

#include "ledger/record.hpp"

namespace paddock {

/// It owns its process, and so may do what a library may not. Its commands run in the folder that has the
/// present one's path, whatever becomes of the present one. It raises the process's descriptor limit, and
/// takes in the range of a keeper that is killed.
class ServerRuntime : public Runtime {
 public:
  explicit ServerRuntime(RuntimeOptions options);

  /// Call it on SIGCHLD.
  void reap_orphans();
  [[nodiscard]] bool has_work_in_progress() const;
  /// Makes what the owner's built-in shell has left running that owner's jobs here too, and likewise any such
  /// job that has one of the ids.
  void borrow(const std::string& owner, const std::vector<std::string>& ids);
};

/// Answers from the ledger for a host that does not answer itself. It starts nothing, and its end stops
/// nothing.
class StandIn : public Runtime {
 public:
  /// The records of that one host. There must be at least one.
  explicit StandIn(const std::vector<ledger::Record>& records);
};

}  // namespace paddock
