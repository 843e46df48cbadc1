#pragma once

#include "containment/range_view.hpp"
#include "range/context.hpp"
#include "range/request.hpp"

namespace paddock::range {

/// Gets a keeper, and has it start the command in the strongest containment that works.
///
/// It tries again only on proof that the command has not run: the keeper said so, or died before `Spawned`.
class Launch : public std::enable_shared_from_this<Launch> {
 public:
  struct Started {
    std::shared_ptr<Keeper> keeper;  ///< Null if it was lost once the command may have run.
    containment::RangeView view;
  };
  struct Handlers {
    /// The keeper has begun a stop by itself.
    std::function<void(const wire::Stopping&)> on_stopping;
    /// Called once. After a failure, the command has not run and never will.
    std::function<void(Result<Started>)> on_done;
  };

  /// Takes the request's order, handles and selection.
  Launch(Context& context, Request& request, Handlers handlers);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  void begin();
  /// Nothing further is tried, and a command that is already on its way is stopped as it starts.
  void cancel(const wire::Stop& order);
  /// For a keeper that has not answered `cancel`. It is killed, if nothing that it has started can run yet.
  void give_up_on_keeper();

 private:
  void send_order(Result<std::shared_ptr<Keeper>> keeper);
  /// Moves to the next containment if the error allows, and else fails.
  void step_down(const Error& error);
  void on_report(const wire::Report& report);
  void on_keeper_lost();
  void keep_keeper_awake();
  void finish(Result<Started> result);

  Context& context_;
  wire::Launch order_;
  std::vector<os::Handle> handles_;
  containment::Selection selection_;
  Handlers handlers_;
  std::shared_ptr<Keeper> keeper_;
  containment::RangeView view_;
  os::Clock::time_point ordered_at_;
  os::Timer nudge_;
  bool cancelled_ = false;
};

}  // namespace paddock::range
