#pragma once

#include <paddock/runtime.hpp>

#include "control/server.hpp"
#include "foreground/job_control.hpp"
#include "foreground/main_loop.hpp"
#include "range/request.hpp"

namespace paddock::foreground {

/// What `paddock run`, `paddock wrap` and `paddock-shell` have in common: one command on this process's own
/// streams and terminal, whose signals, suspension and end look to the caller like the command's own.
class Supervisor {
 public:
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  virtual ~Supervisor() { close(); }

 protected:
  Supervisor(MainLoop::Role role, Duration grace, std::optional<Containment> containment);

  struct Identity {
    std::string owner;
    std::string label;
  };
  /// Returns once the range is at rest, or with the reason that the command has not run. Unless the control
  /// socket is open, the process must have only one thread, and a command that ends at once calls no `on_`.
  Result<Status> supervise(const Command& command, Identity identity, wire::Grouping grouping);

  /// For those that the command is not followed without. It may throw, and may be called again.
  virtual void start_threads() {}
  /// The range exists, and the command may still be starting.
  virtual void on_launch() {}
  virtual void on_start() {}
  /// The command has exited, and others in its range may live. Call `await_end` then or later.
  virtual void on_exit() = 0;
  /// TERM, HUP, or INT from a process.
  virtual void on_leave(int signal) = 0;
  virtual void on_typed_interrupt(int /*signal*/) {}

  void await_end();
  /// Lets `paddock ps` and its kin reach the range.
  Result<void> open_control(os::LocalListener::Life life);
  /// Ends the runtime and removes the socket.
  void close();
  void pass_on(int signal);

  [[nodiscard]] Range& range() { return *range_; }
  [[nodiscard]] MainLoop& main_loop() { return main_; }
  [[nodiscard]] const JobControl& job_control() const { return job_; }
  /// Why the containment is a weaker one. Empty if it is not.
  [[nodiscard]] const std::string& note() const { return note_; }
  /// Whether the person may have typed the signal that the command got.
  [[nodiscard]] bool may_have_typed() const { return may_have_typed_; }

 private:
  /// Does nothing if there is one.
  Result<void> make_runtime();
  Result<Status> follow(range::Request request, Identity identity);
  void on_start_outcome(const Result<void>& start, wire::Grouping grouping);
  void await_exit(std::optional<Duration> until_listed);
  void on_notice(Notice notice);

  MainLoop main_;
  JobControl job_;
  range::Defaults defaults_;
  std::optional<Runtime> runtime_;  ///< A command that ends at once needs none.
  std::optional<Range> range_;
  std::unique_ptr<control::Server> control_;
  Result<Status> end_;
  std::string note_;
  /// Until the start is over: those that need the command's pid.
  std::optional<std::vector<Notice>> early_notices_{std::in_place};
  bool may_have_typed_ = false;
};

}  // namespace paddock::foreground
