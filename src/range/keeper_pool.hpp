#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/notifier.hpp"
#include "os/loop/worker.hpp"
#include "range/keeper_link.hpp"
#include "wire/wire.hpp"

namespace paddock::range {

/// A keeper, as the host sees it.
struct Keeper {
  struct Listener {
    std::function<void(const wire::Report&)> on_report{};
    std::function<void()> on_lost{};
  };

  std::unique_ptr<KeeperLink> link;
  Listener listener;
  wire::Decoder<wire::Report> reports;
  std::string token;            ///< Names its cgroup, scope or job.
  containment::Plan last_plan;  ///< What it may leave behind, if it is killed while idle.
  bool has_served = false;
  bool is_kept = false;  ///< Its range is a person's, and nobody here waits for it.
};

/// Owns every keeper until it is reaped, and keeps a few idle ones for reuse.
class KeeperPool {
 public:
  /// An empty `program` is looked for. `hint` is one more place to look.
  KeeperPool(os::Loop& loop, os::Worker& spawner, std::filesystem::path program, std::filesystem::path hint);

  /// Call it before the first start. An upgrade then cannot give this host a keeper of another version, or
  /// none.
  void pin_program();
  /// An idle keeper that last served the same containment, or null.
  std::shared_ptr<Keeper> take_idle(Containment kind);
  /// Answers later, under the lock. If `requester` is gone by then, it does not, and no keeper is left.
  void spawn(bool with_caller, std::weak_ptr<void> requester,
             std::function<void(Result<std::shared_ptr<Keeper>>)> done);
  /// For one that was started elsewhere.
  Result<std::shared_ptr<Keeper>> add(NewKeeper& started);
  /// For a keeper that holds no range.
  void give_back(const std::shared_ptr<Keeper>& keeper, bool reusable);
  /// For one whose range a person has kept. It is still reaped, if it ends before the host.
  void let_go(const std::shared_ptr<Keeper>& keeper);
  void dismiss_idle();
  /// Leaves the keepers to finish alone, as if the host had died.
  void abandon_all();

  [[nodiscard]] bool empty() const;
  [[nodiscard]] bool is_keeper(os::Pid pid) const { return all_.contains(pid); }
  Notifier keeper_gone;

 private:
  class Program;

  void on_gone(const std::shared_ptr<Keeper>& keeper);

  os::Loop& loop_;
  os::Worker& spawner_;
  std::shared_ptr<Program> program_;  ///< The spawner's alone.
  std::multimap<os::Pid, std::shared_ptr<Keeper>> all_;
  std::vector<std::shared_ptr<Keeper>> idle_;
};

}  // namespace paddock::range
