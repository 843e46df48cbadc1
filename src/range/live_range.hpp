#pragma once

#include <array>
#include <paddock/range.hpp>

#include "os/loop/stream.hpp"
#include "range/launch.hpp"
#include "range/request.hpp"

namespace paddock::range {

inline constexpr std::string_view unconfirmed_message = "could not confirm the range is gone";
/// How long after the kill the proof may take.
inline constexpr Duration proof_time = std::chrono::seconds(2);

/// The host's side of one range, from its launch to its proof. The keeper does the stopping and the proving;
/// this records what it reports, reads the output, and steps in when the keeper cannot.
class LiveRange : public std::enable_shared_from_this<LiveRange> {
 public:
  struct Handlers {
    std::function<void(Stream, std::string_view)> on_output{};
    /// The command itself was stopped by that signal.
    std::function<void(int)> on_suspend{};
  };

  LiveRange(Context& context, Handlers handlers);
  void launch(Request request);

  /// Tells of every change but new output.
  Notifier changed;

  [[nodiscard]] bool starting() const { return phase_ == Phase::launching; }
  [[nodiscard]] bool finished() const { return phase_ == Phase::finished; }
  [[nodiscard]] const std::optional<Error>& start_error() const { return start_error_; }
  /// Without `processes` and `wall`, and so without a look at the process table.
  [[nodiscard]] const Status& facts() const { return status_; }
  [[nodiscard]] Status status() const;
  [[nodiscard]] os::ProcessId leader() const { return site_.leader; }
  [[nodiscard]] os::ProcessTable members() const;
  [[nodiscard]] std::vector<Process> processes() const;
  /// Whether an orphan that has fallen to the host is this range's, as under `process-group` it can be.
  [[nodiscard]] bool claims(const os::ProcessEntry& orphan) const;

  /// The first reason stands. A later stop can only shorten the grace period.
  void stop(std::string reason, std::optional<Duration> grace = std::nullopt);
  /// The host is leaving: kill what can be identified, and claim nothing.
  void abandon();

  void pause_output(bool paused);
  /// Delivers all output that has been written so far.
  void catch_up();
  void resize_terminal(wire::TerminalSize size);

 private:
  enum class Phase { launching, held, keeper_lost, draining, finished };

  void on_launched(Result<Launch::Started> result);
  void on_report(const wire::Report& report);
  void on_exited(const wire::Exited& exit);
  void on_empty(const wire::Empty& proof);
  void on_output_end();
  void on_keeper_lost();
  void order_stop();
  void follow_stop();
  /// False if there was no time to look beyond the cgroup or job.
  bool kill_for_keeper();
  void clear_up_for_keeper();
  void wake_keeper();
  void mark_unconfirmed(const std::string& cause);
  void finish(State state);

  Context& context_;
  Handlers handlers_;
  Phase phase_ = Phase::launching;
  Status status_{.started_at = std::chrono::system_clock::now()};
  std::optional<Error> start_error_;
  std::unique_ptr<Launch> launch_;
  std::shared_ptr<Keeper> keeper_;
  bool keeper_reusable_ = false;
  bool killed_by_host_ = false;  ///< The keeper cannot tell such deaths from the range's own.
  containment::Site site_;
  std::unique_ptr<os::Watch> leader_watch_;
  std::array<std::optional<os::Reader>, 2> readers_;
  std::optional<os::Writer> input_;
  std::optional<Duration> timeout_;
  os::Clock::time_point started_at_ = os::Clock::now();
  os::Clock::time_point kill_at_;
  os::Timer deadline_;
  os::Timer ticker_;  ///< Runs only while an answer from the keeper is overdue, or a stop is under way.
};

}  // namespace paddock::range
