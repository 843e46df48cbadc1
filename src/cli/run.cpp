// `paddock run` and `paddock wrap`.

#include "base/limits.hpp"
#include "base/reasons.hpp"
#include "base/titles.hpp"
#include "cli/commands.hpp"
#include "cli/run_report.hpp"
#include "foreground/supervisor.hpp"
#include "os/file/scratch.hpp"
#include "text/path.hpp"
#include "text/quantity.hpp"
#include "text/strings.hpp"
#include "work/id_counter.hpp"

namespace paddock::cli {
namespace {

using foreground::by_signal;
using foreground::MainLoop;
using foreground::name_each;

constexpr int timed_out = 124;
constexpr int cannot_execute = 126;
constexpr int not_found = 127;
constexpr int interrupt = 2;
constexpr int killed = 9;

/// How this process is to end.
struct Ending {
  int status = 0;
  std::optional<int> signal{};  ///< It dies of this, if it can.
};

std::string program_name(const Run& options) {
  return text::from_path(text::to_path(options.argv[0]).filename());
}

class Runner : public foreground::Supervisor {
 public:
  explicit Runner(const Run& options, MainLoop::Role role = MainLoop::Role::runner)
      : Supervisor(role, options.range.grace, options.range.containment), options_(options) {}

  Ending run(RunOutcome& outcome) {
    const bool has_timeout = options_.timeout > Duration(0) && options_.timeout != text::forever;
    Command command{.argv = options_.argv,
                    .timeout = has_timeout ? options_.timeout : std::nullopt,
                    .memory_bytes = options_.range.memory_bytes,
                    .max_processes = options_.range.max_processes,
                    .stop_signal = options_.stop_signal,
                    .spare = options_.spare};
    using Fate = wire::LeftoverRule::Fate;
    Terms terms{.name = {.owner = program_name(options_), .label = text::join(options_.argv, " ")},
                .leftovers = {options_.wait_for_leftovers ? Fate::named : Fate::stopped, leftover_time}};
    prepare(terms);
    const auto end = supervise(command, std::move(terms));
    outcome.note = note();
    if (!end) {
      say(outcome.error = end.error().message);
      if (end.error().code == ErrorCode::program_not_found) return {not_found};
      return {end.error().code == ErrorCode::program_not_executable ? cannot_execute : own_failure};
    }
    outcome.status = *end;
    // These only held what is named.
    if (!end->containers.empty()) outcome.status.leftovers = titles::without_watchers(end->leftovers);
    std::erase_if(outcome.status.leftovers, [](const Process& left) {
      return left.command == titles::shell || left.command.starts_with("paddock-ke");
    });
    tell(outcome.status);
    return ending(*end);
  }

 protected:
  virtual void prepare(Terms& /*terms*/) {}
  [[nodiscard]] virtual bool ends_as_the_program_did() const { return options_.preserve_status; }

  void on_leave(int signal) override {
    // GNU `timeout` sends its signal twice, so a repeat only joins the stop.
    if (!leaving_on_) leaving_on_ = signal;
    has_reached_command(signal);
    range().stop(StopCause::request);
  }

  void on_typed_interrupt(int signal) override {
    // Once only leftovers are waited for, the key can mean nothing but "stop waiting".
    if (options_.wait_for_leftovers && range().lingering()) Runner::on_leave(signal);
  }

 private:
  void on_start() override {
    // A subreaper catches all, so scripts are not troubled with the note.
    const bool weakest = range().held_by() == Containment::process_group;
    if (weakest && !note().empty() && !options_.range.quiet) say(note());
  }

  void tell(const Status& status) const {
    foreground::say_what_went_wrong(status);
    if (options_.range.quiet || !status.confirmed_empty) return;
    if (status.cause == StopCause::memory_limit) {
      say("stopped at the memory limit" +
          (status.peak_memory_bytes ? " (peak " + text::show_size(*status.peak_memory_bytes) + ")" : ""));
    }
    if (status.persons_stop != PersonsStop::none)
      say("'paddock stop' was used on the program, or on one of its processes");
    if (status.reason == reasons::parent_ended)
      say("stopped the program, because the process that started it has ended. --outlive-parent keeps it");
    if (status.forced) say("the grace period ran out, so clean-up may be cut short. --grace gives it longer");
    if (!options_.wait_for_leftovers) name_each(status.leftovers, "stopped a leftover");
    std::vector<Process> spared = status.spared;
    std::erase_if(spared, [](const Process& one) { return one.command.starts_with(titles::kept); });
    name_each(spared, "spared");
    for (const Container& container : status.containers) {
      if (container.state == Container::State::stopped) say("stopped the container " + container.name);
      if (container.state == Container::State::left)
        say("left the container " + container.name + " alone: " + container.detail);
    }
  }

  [[nodiscard]] Ending ending(const Status& status) const {
    if (!status.confirmed_empty || status.state == State::failed) return {own_failure};
    const bool has_run = status.exit_code || status.signal;
    if (!options_.preserve_status || !has_run) {
      if (status.cause == StopCause::timeout) return {timed_out};
      if (status.cause == StopCause::memory_limit) return {by_signal + killed};
    }
    if (leaving_on_ && !ends_as_the_program_did()) return {by_signal + *leaving_on_};
    // A program that was still starting would have died of it.
    if (leaving_on_ && !has_run) return {by_signal + *leaving_on_, leaving_on_};
    const bool has_lost_output = status.cause == StopCause::leftovers && !status.detail.empty();
    if (has_lost_output && status.exit_code == 0 && !ends_as_the_program_did()) return {own_failure};
    if (!status.signal) return {status.exit_code.value_or(own_failure)};
    // A calling shell breaks off its loop only if we too die of the interrupt.
    const bool dies = ends_as_the_program_did() || (status.signal == interrupt && may_have_typed());
    return {by_signal + *status.signal, dies ? status.signal : std::nullopt};
  }

  const Run& options_;
  std::optional<int> leaving_on_;
};

class Wrapper final : public Runner {
 public:
  explicit Wrapper(const Wrap& options) : Runner(options, MainLoop::Role::wrapper), options_(options) {}

 private:
  void prepare(Terms& terms) override {
    terms.time_unwitnessed = Duration(0);
    terms.name.id = work::IdCounter::next_now("wrap");
    terms.grouping = job_control().separate_grouping();
    if (const auto folder = os::runtime_folder(); !folder && !options_.range.quiet)
      say("'paddock ps' will not see this program: " + folder.error().message);
  }

  [[nodiscard]] bool ends_as_the_program_did() const override { return true; }

  void on_launch() override {
    // A server inherits its agent's `nohup`, and must end with that agent all the same.
    const bool outlives = options_.outlive_parent || (foreground::ignores_hang_up() && !options_.mcp_server);
    if (parent_ && !outlives)
      tie_to(parent_->id, reasons::parent_ended, options_.mcp_server ? agent::time_for_servers : Duration(0));
  }

  void on_leave(int signal) override {
    if (has_reached_command(signal) || range().signal(signal)) return;
    // There is no program to get it, yet or any more.
    Runner::on_leave(signal);
  }

  void on_change() override {
    if (range().lifecycle().phase() != Phase::stopping || options_.range.quiet ||
        std::exchange(is_stopping_, true))
      return;
    notice_due_.start(std::chrono::seconds(1), [this] { say_for_what_it_waits(); });
  }

  void say_for_what_it_waits() {
    const std::vector<Process> left = containment::outline(range().members()());
    if (left.empty() || range().lifecycle().phase() != Phase::stopping) return;
    say("waiting up to " + text::show_duration(options_.range.grace) + " for " + left.front().command +
        " (pid " + std::to_string(left.front().pid) + ")" +
        (left.size() > 1 ? " and " + std::to_string(left.size() - 1) + " more" : "") +
        " to end. Ctrl-C kills");
    has_said_ = true;
  }

  // Not before the notice: the key may be one too many of those that have ended the program.
  void on_typed_interrupt(int signal) override {
    if (has_said_) return range().stop(StopCause::request, {}, Duration(0));
    Runner::on_typed_interrupt(signal);
  }

  const Wrap& options_;
  os::Timer notice_due_{loop()};
  bool is_stopping_ = false;
  bool has_said_ = false;
  std::optional<os::ProcessEntry> parent_ = os::own_parent();
};

template <class Kind, class Options>
int run_to_end(const Options& options, const std::string& example) {
  if (options.argv.empty()) {
    say(example.substr(0, example.find(' ')) + " needs a program, as in 'paddock " + example + "'");
    return own_failure;
  }
  // Opened first, so that a bad path is refused before anything has run.
  auto report = RunReport::open(options.report);
  if (!report) {
    say(report.error().message);
    return own_failure;
  }
  RunOutcome outcome;
  const Ending ending = Kind(options).run(outcome);
  if (auto written = report->write(outcome); !written) {
    say(written.error().message);
    return own_failure;
  }
  if (ending.signal) foreground::die_of(*ending.signal);
  return ending.status;
}

}  // namespace

int execute(const Run& options) { return run_to_end<Runner>(options, "run -- make"); }
int execute(const Wrap& options) { return run_to_end<Wrapper>(options, "wrap -- aider"); }

}  // namespace paddock::cli
