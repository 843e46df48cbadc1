#pragma once

#include "terminal/session.hpp"
#include "terminal/views.hpp"

namespace paddock::terminal {

/// One wait on a terminal, and the reply that follows it.
///
/// Nothing announces that a program has begun to wait for input, so that is sampled, and only while a call
/// waits.
class Wait {
 public:
  /// `on_over` is called once, perhaps before `begin` returns.
  Wait(os::Loop& loop, std::shared_ptr<Session> session, View view, ReadOptions options,
       std::function<void()> on_over);
  void begin();
  /// Reads the output.
  TerminalReply reply();

 private:
  void on_change();
  void sample();
  [[nodiscard]] std::optional<WaitEnd> certain_end();
  [[nodiscard]] std::optional<WaitEnd> estimated_end();
  void end(WaitEnd why);

  std::shared_ptr<Session> session_;
  View view_;
  ReadOptions options_;
  std::function<void()> on_over_;
  EchoProofSearch search_;
  Notifier::Subscription subscription_;
  os::Timer deadline_;
  os::Timer sampler_;
  os::Clock::time_point began_at_ = os::Clock::now();
  os::Clock::time_point changed_at_ = began_at_;
  int samples_waiting_ = 0;  ///< In a row, with no output or input between them.
  std::optional<WaitEnd> why_;
};

}  // namespace paddock::terminal
