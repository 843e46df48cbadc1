#pragma once

#include <deque>
#include <mutex>

#include "guard/act.hpp"
#include "os/process/process.hpp"

namespace paddock::guard {

/// A call as the model made it.
struct Call {
  std::string tool{};
  json::Json arguments{};
};

/// The calls that a host is judging, and those that it has passed. They are in memory alone, where no command
/// can write. Thread-safe.
class Tickets {
 public:
  void issue(const std::string& ticket, Call call, Act act);
  /// Nothing if there is no such ticket, or it has been granted before.
  std::optional<Call> grant(const std::string& ticket);
  /// Uses up a granted ticket for this very act. `ticket` is empty where the host does not name its calls.
  bool redeem(const Act& act, const std::string& ticket);

 private:
  struct Entry {
    std::string ticket;
    Call call;
    Act act;
    bool is_granted = false;
  };

  std::mutex mutex_;
  std::deque<Entry> entries_;
};

/// Whether a process speaks for our host, and if so, how many processes stand between that host and us.
///
/// It does if it is the child of an ancestor of ours, in that ancestor's session, as hooks and plugins'
/// helpers are. Hosts give each command a session of its own, and no process can join a session that it has
/// left.
std::optional<int> standing_of(os::Pid caller);

}  // namespace paddock::guard
