#pragma once

#include <memory>
#include <optional>

#include "containment/tracker.hpp"
#include "keeper/container_stop.hpp"
#include "keeper/host_link.hpp"
#include "keeper/leftovers.hpp"
#include "keeper/scribe.hpp"
#include "keeper/spawn.hpp"

namespace paddock::keeper {

/// The parent of a command. It holds one range at a time, stops it when told to, at its deadline, when
/// the host is gone or when only leftovers remain, and reports when it is empty.
class Keeper {
 public:
  explicit Keeper(HostLink& host) : host_(host) {}

  /// Returns when there is neither a range nor a host that may send another.
  void run();

 private:
  enum class Step { idle, running, asking, killing, done };

  void launch(const wire::Launch& order);
  Result<containment::Leader> start(const wire::Launch& order, std::vector<os::Handle> handles);
  /// Tells the host, if the deadline has passed.
  bool is_overdue(os::Clock::time_point deadline);
  /// For a stop that the host has not ordered.
  void announce(const wire::Stopping& stop);
  void stop(Duration grace);
  void attend_to_record();
  /// Without the spared.
  [[nodiscard]] os::ProcessTable members() const;
  void deal_with_leftovers();
  void ask_filters();
  [[nodiscard]] bool holds_range() const { return scribe_.has_value(); }
  void obey(const wire::Order& next);
  void on_host_gone();
  /// Without an order from the host, that goes on reading the output.
  void keep(const wire::Keep* order);
  /// True if all have just been asked from above, and so are not to be asked again.
  bool notes_terminated_tree();
  void signal_command(os::Signal signal);
  [[nodiscard]] bool is_stop_signal(os::Signal signal) const;
  void report_leader(containment::LeaderEvent event);
  void kill_now();
  /// Collects, reports, and kills if that is due.
  void advance();
  /// True if the range has ended.
  bool observe();
  containment::Wakeup next_wakeup();

  HostLink& host_;
  Step step_ = Step::idle;
  std::unique_ptr<containment::Tracker> tracker_;  ///< Kept while idle, in case it fits the next range.
  bool in_scope_ = false;
  Spawner spawner_;
  std::optional<Scribe> scribe_;             ///< While there is a range.
  std::optional<ContainerStop> containers_;  ///< While there is a range that could start any.
  std::vector<os::Handle> spare_readers_;
  std::shared_ptr<void> spooling_;
  std::vector<os::Handle> kept_input_;

  /// What the keeper keeps in mind for the present range.
  struct Range {
    Duration grace{};
    wire::Attachment attachment = wire::Attachment::pipes;
    os::Signal stop_signal = os::Signal::terminate;
    bool last = false;
    std::string scratch{};
    std::string shell{};  ///< Empty unless the command is a script.
    os::Pid leader = 0;
    LeftoverClock leftovers{};
    Finishers finishers{};
    std::vector<os::ProcessId> filters{};  ///< Leftovers that have yet to be asked.
    os::Clock::time_point ask_filters_at{};
    std::optional<std::uint64_t> memory_kills_before{};
    os::Clock::time_point deadline{};
    bool aborted = false;
    bool exited = false;
    bool out_of_memory = false;
    bool forced = false;
    bool has_lost_host = false;
    bool is_kept = false;
    os::Clock::time_point kill_at{};
    std::vector<os::ProcessId> reported{};
    std::vector<containment::SparedProgram> spared{};
  } range_;
};

}  // namespace paddock::keeper
