#pragma once

#include <deque>

#include "containment/site.hpp"
#include "range/context.hpp"

namespace paddock::range {

/// Finds the strongest containment that works, and has a keeper start the command in it.
///
/// It tries again only on proof that the command has not run: the keeper said so, or died before `Spawned`.
class Launch {
 public:
  struct Started {
    std::shared_ptr<Keeper> keeper;  ///< Null if it was lost once the command may have run.
    containment::Site site;
    bool keeper_reusable = false;
  };
  /// May destroy the launch.
  using Done = std::function<void(Result<Started>)>;

  Launch(Context& context, wire::Launch order, std::vector<os::Handle> handles, Done done);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  void begin() { try_next(); }
  /// Nothing further is tried, and a command that is already on its way is stopped as it starts.
  void stop(Duration grace);

 private:
  void try_next();
  Result<void> prepare(bool may_reuse);
  void send_order();
  /// Moves to the next containment if the error allows, and else fails.
  void step_down(const Error& error);
  void on_report(const wire::Report& report);
  void on_keeper_lost();
  void keep_keeper_awake();
  void note_if_weaker();
  void finish(Result<Started> result);

  Context& context_;
  wire::Launch order_;
  std::vector<os::Handle> handles_;
  Done done_;
  std::deque<Containment> candidates_;
  std::vector<std::string> rejections_;
  std::shared_ptr<Keeper> keeper_;
  containment::Site site_;
  os::Clock::time_point ordered_at_;
  os::Timer nudge_;
  bool stopped_ = false;
};

}  // namespace paddock::range
