#pragma once

#include <optional>
#include <paddock/status.hpp>
#include <string>

namespace paddock {

/// The states of every kind of work, and all that moves it between them. It does no I/O: whoever owns it
/// tells it what has happened, and carries out the action that it answers with.
class Lifecycle {
 public:
  enum class Event {
    started,
    start_failed,
    stop_requested,
    stop_overridden,  ///< A stop whose cause replaces an earlier one's: an archive, or a lost keeper.
    proof_overdue,
    ended,  ///< By itself, before any stop had reached it.
    ended_by_stop,
    lost,
    handed_over,  ///< To a person.
  };
  enum class Action { ignore, run, begin_stop, join_stop, doubt, complete, kill, fail, let_go };

  /// What comes with an event. Each action takes the parts that it needs.
  struct Details {
    std::optional<StopCause> cause{};
    std::string reason{};
    std::string detail{};
    std::optional<Proof> proof{};
  };

  /// The table.
  static Action action_for(Phase phase, Event event);

  Action on(Event event, Details details);
  Action on(Event event) { return on(event, Details()); }
  /// An empty reason means the cause's own.
  Action stop(StopCause cause, std::string reason = {});

  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] std::optional<StopCause> cause() const { return why_.cause; }
  [[nodiscard]] const std::string& reason() const { return why_.reason; }
  [[nodiscard]] std::optional<Proof> proof() const { return why_.proof; }
  [[nodiscard]] bool settled() const { return phase_ == Phase::settled; }
  /// Nothing more is to be expected soon: it has settled, or its stop is unconfirmed.
  [[nodiscard]] bool at_rest() const { return settled() || phase_ == Phase::unconfirmed; }
  /// Fills in the fields that it decides.
  void describe(Status& status) const;

 private:
  Phase phase_ = Phase::starting;
  State state_ = State::running;
  Details why_;
};

}  // namespace paddock
