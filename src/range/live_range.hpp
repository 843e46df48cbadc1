#pragma once

#include <array>
#include <paddock/range.hpp>

#include "lifecycle/lifecycle.hpp"
#include "os/loop/stream.hpp"
#include "range/input.hpp"
#include "range/launch.hpp"
#include "range/scan.hpp"

namespace paddock::range {

/// How long after the kill the proof may take.
inline constexpr Duration proof_time = std::chrono::seconds(2);

/// The host's side of one range, from its launch to its proof. The keeper does the stopping and the proving.
/// This turns its reports into events of the lifecycle, reads the output, and steps in when the keeper
/// cannot.
class LiveRange : public std::enable_shared_from_this<LiveRange> {
 public:
  struct Handlers {
    /// Tells of every change but new output.
    std::function<void()> on_change{};
    std::function<void(Stream, std::string_view)> on_output{};
    /// The command itself was stopped by that signal.
    std::function<void(int)> on_suspend{};
  };

  LiveRange(Context& context, Handlers handlers);
  /// Throws `std::system_error` if the streams cannot be watched. Nothing has been started then.
  void launch(Request request);

  [[nodiscard]] const Lifecycle& lifecycle() const { return lifecycle_; }
  /// The keeper has yet to say whether the program runs. A stop may already be under way.
  [[nodiscard]] bool launching() const { return launch_ != nullptr; }
  [[nodiscard]] const std::optional<Error>& start_error() const { return start_error_; }
  [[nodiscard]] bool has_exited() const { return recorded_.exit_code || recorded_.signal; }
  [[nodiscard]] bool output_ended() const { return recorded_.output_ended; }
  [[nodiscard]] bool output_ended(Stream stream) const;
  [[nodiscard]] os::ProcessId leader() const { return view_.leader(); }
  /// The keeper has reported leftovers, and they run on.
  [[nodiscard]] bool lingering() const { return has_leftovers_ && lifecycle_.phase() == Phase::running; }
  /// Whether one of those was still finishing the output when its time for that ran out.
  [[nodiscard]] bool is_output_held_back() const { return output_held_back_; }
  /// Without what takes a scan.
  [[nodiscard]] Status status() const;
  [[nodiscard]] std::optional<Containment> held_by() const { return recorded_.containment; }
  [[nodiscard]] Scan members() const;
  [[nodiscard]] Input& input() { return input_; }
  [[nodiscard]] bool claims(const os::ProcessEntry& orphan) const { return keeper_ && view_.claims(orphan); }

  /// `grace` replaces the range's own period. It can only shorten a stop that is under way.
  void stop(StopCause cause, std::string reason = {}, std::optional<Duration> grace = std::nullopt);
  Result<void> signal(int number);
  /// Someone else has sent it to that process group, which the command is in.
  void note_signalled(int number, os::Pid group) { send(wire::Signalled{os::Signal{number}, group}); }
  void note_persons_stop(PersonsStop extent) {
    recorded_.persons_stop = std::max(recorded_.persons_stop, extent);
    send(wire::Intervened{extent});
  }
  /// For the ledger. It does nothing while the command is starting.
  void publish(wire::Name name);
  /// Whether the keeper has written the name that was last published.
  [[nodiscard]] bool is_published() const { return is_published_; }
  /// To a person. It settles, and the keeper goes on alone, with that as the start of its output.
  Result<void> hand_over(std::string_view output_so_far);
  [[nodiscard]] bool is_kept() const { return recorded_.kept; }
  /// The host is leaving. The keeper carries out the stop alone, and nothing is claimed.
  void abandon();

  /// From now on, what comes from there is its output. Throws as `launch` does.
  void read_output(Stream stream, os::Handle source);
  void pause_output(bool paused);
  void pause_output(Stream stream, bool paused);
  void close_output(Stream stream);
  /// Delivers all output that has been written so far.
  void catch_up();
  void resize_terminal(wire::TerminalSize size);

 private:
  using Event = Lifecycle::Event;

  void on_launched(Result<Launch::Started> result);
  void on_report(const wire::Report& report);
  void on_exited(const wire::Exited& exit);
  void on_spared(const wire::Spared& spared);
  void on_leftovers(const wire::Leftovers& leftovers);
  void on_containers(const wire::Containers& containers);
  void on_empty(const wire::Empty& empty);
  void on_output_end();
  void wake_keeper();
  /// The keeper's report of them is due, unless the range empties first.
  [[nodiscard]] bool awaits_leftovers() const;
  void tell_of_hold();
  [[nodiscard]] wire::Stop stop_order() const;
  void order_stop();
  void follow_stop();
  void kill_for_late_keeper();
  void on_overdue(const std::string& cause);
  void on_keeper_lost();
  void clear_up_for_keeper(std::optional<os::Clock::time_point> first_kill);
  void settle(Event event, Lifecycle::Details details, os::Clock::time_point at = os::Clock::now());
  void send(const wire::Order& order);
  void changed();

  Context& context_;
  Handlers handlers_;
  Lifecycle lifecycle_;
  /// All but what the lifecycle decides, and what has to be looked up.
  Status recorded_{.started_at = std::chrono::system_clock::now()};
  std::optional<Error> start_error_;
  std::shared_ptr<Launch> launch_;
  std::shared_ptr<Keeper> keeper_;
  wire::Name published_;
  bool is_published_ = false;
  wire::LeftoverRule leftover_rule_;
  bool has_leftovers_ = false;
  bool output_held_back_ = false;
  bool awaits_engine_ = false;  ///< The keeper is not late, and must not be helped.
  Duration grace_{};
  bool killed_by_host_ = false;  ///< The keeper cannot tell such deaths from the range's own.
  containment::RangeView view_;
  std::unique_ptr<os::Watch> leader_watch_;
  std::array<std::optional<os::Reader>, 2> readers_;
  std::array<bool, 2> paused_{};
  Input input_;
  os::Clock::time_point started_at_ = os::Clock::now();
  os::Clock::time_point kill_at_ = os::Clock::time_point::max();
  /// The keeper holds the deadline too. This is for when it is suspended, or has yet to get its order.
  os::Timer deadline_;
  os::Timer ticker_;  ///< Runs only while an answer from the keeper is overdue, or a stop is under way.
};

}  // namespace paddock::range
