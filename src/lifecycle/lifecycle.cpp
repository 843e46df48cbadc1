#include "lifecycle/lifecycle.hpp"

#include <array>
#include <utility>

#include "base/reasons.hpp"

namespace paddock {

Lifecycle::Action Lifecycle::action_for(Phase phase, Event event) {
  using enum Action;
  // A start that fails during a stop counts as stopped, since the stop is usually why it failed.
  // clang-format off
  static constexpr std::array<std::array<Action, 9>, 5> table{{
    //                 started start_failed stop_requested stop_overridden proof_overdue ended     ended_by_stop lost    handed_over
    /* starting */    {run,    fail,        begin_stop,    begin_stop,     ignore,       complete, kill,         fail,   ignore},
    /* running */     {ignore, ignore,      begin_stop,    begin_stop,     ignore,       complete, kill,         fail,   let_go},
    /* stopping */    {ignore, kill,        join_stop,     begin_stop,     doubt,        complete, kill,         fail,   ignore},
    /* unconfirmed */ {ignore, kill,        join_stop,     begin_stop,     doubt,        complete, kill,         fail,   ignore},
    /* settled */     {ignore, ignore,      ignore,        ignore,         ignore,       ignore,   ignore,       ignore, ignore},
  }};
  // clang-format on
  return table.at(static_cast<std::size_t>(phase)).at(static_cast<std::size_t>(event));
}

Lifecycle::Action Lifecycle::on(Event event, Details details) {
  const auto enter = [this](Phase phase, State state) {
    phase_ = phase;
    state_ = state;
  };
  const Action action = action_for(phase_, event);
  switch (action) {
    case Action::ignore:
    case Action::join_stop: break;
    case Action::run: enter(Phase::running, State::running); break;
    case Action::begin_stop:
      why_ = {details.cause, std::move(details.reason)};
      enter(Phase::stopping, State::stopping);
      break;
    case Action::doubt:
      why_.detail = std::move(details.detail);
      enter(Phase::unconfirmed, State::stopping);
      break;
    case Action::complete:
      why_ = {.detail = std::move(details.detail), .proof = details.proof};
      enter(Phase::settled, State::completed);
      break;
    case Action::kill:
      if (state_ != State::stopping) why_.reason = std::move(details.reason);
      why_.detail = std::move(details.detail);
      why_.proof = details.proof;
      enter(Phase::settled, State::killed);
      break;
    case Action::let_go: enter(Phase::settled, State::kept); break;
    case Action::fail:
      why_ = std::move(details);
      enter(Phase::settled, State::failed);
      break;
  }
  return action;
}

Lifecycle::Action Lifecycle::stop(StopCause cause, std::string reason) {
  const bool overrides =
      (cause == StopCause::archive || cause == StopCause::keeper_lost) && cause != why_.cause;
  return on(overrides ? Event::stop_overridden : Event::stop_requested,
            {cause, reason.empty() ? reasons::of(cause) : std::move(reason)});
}

void Lifecycle::describe(Status& status) const {
  status.phase = phase_;
  status.state = state_;
  status.cause = why_.cause;
  status.reason = why_.reason;
  status.detail = why_.detail;
  status.proof = why_.proof;
  status.confirmed_empty = why_.proof.has_value();
}

}  // namespace paddock
