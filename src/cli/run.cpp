#include <paddock/runtime.hpp>

#include "cli/commands.hpp"
#include "cli/job_control.hpp"
#include "cli/main_loop.hpp"
#include "cli/run_report.hpp"
#include "runtime/access.hpp"
#include "text/quantity.hpp"

namespace paddock::cli {
namespace {

constexpr int timed_out = 124;
constexpr int cannot_execute = 126;
constexpr int not_found = 127;
constexpr int by_signal = 128;
constexpr int interrupt = 2;

/// Time for what is about to end anyway, such as the `tee` in `> >(tee log)`, before it counts as left over.
constexpr Duration leftover_time{100};

void name_each(const std::vector<Process>& processes, const std::string& fate) {
  constexpr std::size_t most = 20;
  for (std::size_t index = 0; index < std::min(processes.size(), most); ++index) {
    say(fate + ": " + processes[index].command + " (pid " + std::to_string(processes[index].pid) + ")");
  }
  if (processes.size() > most) say(fate + ": " + std::to_string(processes.size() - most) + " more");
}

class Runner {
 public:
  explicit Runner(const Run& options)
      : options_(options),
        runtime_({.grace = options.range.grace,
                  .containment = options.range.containment,
                  .on_note = [this](std::string note) { outcome.note = std::move(note); },
                  .executor = [this](std::function<void()> task) { main_.post(std::move(task)); }}) {
    detail::Access::adopt_orphans(runtime_);
  }

  /// The exit status.
  int run() {
    const Command command{.argv = options_.argv,
                          .timeout = options_.timeout == Duration(0) ? std::nullopt : options_.timeout,
                          .memory_bytes = options_.range.memory_bytes,
                          .max_processes = options_.range.max_processes};
    auto started = detail::Access::start_with_caller(
        runtime_, command, [this](const Result<void>& start) { on_start(start); },
        [this](int signal) { job_.on_command_suspended(signal); });
    if (!started) return fail_to_start(started.error());
    range_ = std::move(*started);
    main_.run([this](Notice notice) { on_notice(notice); });
    if (start_error_) return fail_to_start(*start_error_);

    const Status& status = outcome.status;
    interrupt_typed_ = job_.take_back_terminal() || interrupt_typed_;
    job_.restore_modes(status.state != State::completed || status.signal);
    tell_outcome();
    return exit_status();
  }

  [[nodiscard]] bool ended_by_typed_interrupt() const {
    return interrupt_typed_ && outcome.status.signal == interrupt && exit_status() == by_signal + interrupt;
  }

  RunOutcome outcome;

 private:
  int fail_to_start(const Error& error) {
    job_.take_back_terminal();
    say(error.message);
    outcome.error = error.message;
    if (error.code == ErrorCode::program_not_found) return not_found;
    return error.code == ErrorCode::program_not_executable ? cannot_execute : own_failure;
  }

  void on_start(const Result<void>& start) {
    if (!start) {
      start_error_ = start.error();
      return main_.quit();
    }
    outcome.status = range_->status();
    const bool weakest = outcome.status.containment == Containment::process_group;
    // A subreaper catches all, so scripts are not troubled with the note.
    if (weakest && !outcome.note.empty() && !options_.range.quiet) say(outcome.note);
    job_.started(range_->pid(), weakest);
    range_->wait({.event = Event::exit}, [this](const Status& status) { on_exit(status); });
    const auto early = std::exchange(early_notices_, std::nullopt);
    for (const Notice notice : *early) on_notice(notice);
  }

  void on_exit(const Status& status) {
    if (status.state != State::running) return await_end();
    interrupt_typed_ = job_.take_back_terminal() || interrupt_typed_;
    range_->wait({.timeout = leftover_time}, [this](const Status& later) {
      if (later.state == State::running) {
        outcome.leftovers = later.processes;
        if (!options_.wait_for_leftovers) detail::Access::stop(*range_, StopCause::leftovers);
      }
      await_end();
    });
  }

  void await_end() {
    range_->wait({}, [this](Status status) {
      outcome.status = std::move(status);
      main_.quit();
    });
  }

  void on_notice(Notice notice) {
    if (early_notices_ && notice.kind != Notice::Kind::leave) return early_notices_->push_back(notice);
    switch (notice.kind) {
      case Notice::Kind::typed_interrupt:
        interrupt_typed_ = true;
        // Once only leftovers are waited for, the key can mean nothing but "stop waiting".
        if (options_.wait_for_leftovers && !outcome.leftovers.empty()) leave(notice.signal);
        return;
      case Notice::Kind::leave: return leave(notice.signal);
      case Notice::Kind::typed_suspend: return job_.on_typed_suspend();
      case Notice::Kind::resumed: return job_.on_resumed();
      case Notice::Kind::child_changed: return detail::Access::reap_orphans(runtime_);
      case Notice::Kind::resized: return;
    }
  }

  void leave(int signal) {
    // GNU `timeout` sends its signal twice, so a repeat only joins the stop.
    if (!leaving_on_) leaving_on_ = signal;
    range_->stop();
  }

  void tell_outcome() const {
    const Status& status = outcome.status;
    if (status.state == State::failed) say(status.reason);
    if (!status.detail.empty()) {
      say(status.detail);
      name_each(status.processes, "still running");
    }
    if (options_.range.quiet || !status.confirmed_empty) return;
    if (status.cause == StopCause::memory_limit) {
      say("stopped at the memory limit" +
          (status.peak_memory_bytes ? " (peak " + text::show_size(*status.peak_memory_bytes) + ")" : ""));
    }
    if (!options_.wait_for_leftovers) name_each(outcome.leftovers, "stopped a leftover");
  }

  [[nodiscard]] int exit_status() const {
    const Status& status = outcome.status;
    constexpr int killed = by_signal + 9;
    if (!status.confirmed_empty || status.state == State::failed) return own_failure;
    if (status.cause == StopCause::timeout) return timed_out;
    if (status.cause == StopCause::memory_limit) return killed;
    if (leaving_on_) return by_signal + *leaving_on_;
    return status.signal ? by_signal + *status.signal : status.exit_code.value_or(own_failure);
  }

  const Run& options_;
  MainLoop main_{true};
  JobControl job_;
  Runtime runtime_;
  std::optional<Range> range_;
  std::optional<Error> start_error_;
  /// Until the start is over: those that need the command's pid.
  std::optional<std::vector<Notice>> early_notices_{std::in_place};
  std::optional<int> leaving_on_;
  bool interrupt_typed_ = false;
};

}  // namespace

int execute(const Run& options) {
  if (options.argv.empty()) {
    say("run needs a program, as in 'paddock run -- make'");
    return own_failure;
  }
  // Opened first, so that a bad path is refused before anything has run.
  auto report = RunReport::open(options.report);
  if (!report) {
    say(report.error().message);
    return own_failure;
  }
  int status = 0;
  bool interrupted = false;
  {
    Runner runner(options);
    status = runner.run();
    interrupted = runner.ended_by_typed_interrupt();
    if (auto written = report->write(runner.outcome); !written) {
      say(written.error().message);
      return own_failure;
    }
  }
  if (interrupted) die_of(interrupt);
  return status;
}

}  // namespace paddock::cli
