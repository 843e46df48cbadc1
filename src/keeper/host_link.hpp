#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "containment/tracker.hpp"
#include "wire/wire.hpp"

namespace paddock::keeper {

/// The keeper's end of its connection to the host, and the one place where it sleeps.
///
/// The host is watched through its process as well as the connection, which a forked child of the host may
/// hold open after the host has died.
class HostLink {
 public:
  /// Also makes this process deaf to every signal that it can be, and lets go of what it should not hold.
  HostLink(os::Native connection, os::Pid host, bool shares_callers_streams);
  HostLink(const HostLink&) = delete;
  HostLink& operator=(const HostLink&) = delete;
  ~HostLink();

  /// Sleeps until there is an order, a child has changed, the host is gone, or `wakeup` is due.
  void wait(const containment::Wakeup& wakeup);
  std::optional<wire::Order> next_order();
  [[nodiscard]] bool has_orders() const { return orders_.has_more(); }
  /// Those that came with the last launch.
  std::vector<os::Handle> take_handles() { return std::exchange(handles_, {}); }
  [[nodiscard]] bool gone() const { return gone_ || orders_.broken(); }
  /// True once, after the keeper of an outer range has sent `os::Signal::dismiss`.
  bool take_dismissal();
  /// Whether a program above the host has sent us TERM. One does that only as it sends it to all its
  /// descendants, as opencode does when it quits.
  static bool was_tree_terminated();

  /// Reports go out together at `flush`, so that the host hears "exited" and "empty" as one.
  void report(const wire::Report& message) { unsent_ += wire::encode(message); }
  /// Never blocks on a host that has stopped reading, which would hold up a kill. May find that it is gone.
  void flush();
  [[nodiscard]] bool flushed() const { return unsent_.empty(); }

  struct Platform;
  Platform& platform() { return *platform_; }

 private:
  std::unique_ptr<Platform> platform_;
  wire::Decoder<wire::Order> orders_;
  std::vector<os::Handle> handles_;
  std::string unsent_;
  bool gone_ = false;
};

}  // namespace paddock::keeper
