#pragma once

#include <memory>
#include <optional>
#include <paddock/error.hpp>
#include <vector>

#include "containment/asked.hpp"
#include "containment/plan.hpp"
#include "containment/spared.hpp"
#include "os/process/process.hpp"

namespace paddock::containment {

/// The command itself, once it has been started.
struct Leader {
  os::Pid pid = 0;
  bool leads_group = true;  ///< False where it shares its caller's process group or console.
  os::Handle process{};     ///< Windows only.
  bool aborted = false;     ///< It was killed before the program could run.
  os::Signal stop_signal = os::Signal::terminate;
  Spared spared{};
  /// Under `process-group` on POSIX, where whoever writes to these may be a member.
  os::Handle terminal{};
  std::vector<os::Native> output_readers{};  ///< The keeper holds them open until the range is gone.
};

struct LeaderEvent {
  enum class Kind { exited, signalled, suspended };
  Kind kind = Kind::exited;
  int value = 0;  ///< The exit code, or the signal.
};

/// What should wake the keeper, besides its host and its children.
struct Wakeup {
  os::Native handle = os::no_handle;
  bool urgent_only = false;  ///< A cgroup's file is always readable, and tells of a change as urgent data.
  os::Native record_alarm = os::no_handle;
  std::optional<Duration> after{};
  /// TERM may end the keeper in its sleep. An idle one would otherwise hold up a manager that stops its
  /// scope.
  bool may_be_terminated = false;
};

/// Where members may hide, when none can be seen but the process table cannot be read whole.
enum class BlindSpot { none, outside_group, anywhere };

/// How the keeper follows, signals and proves the end of one range. There is one implementation for each
/// containment.
class Tracker {
 public:
  Tracker() = default;
  Tracker(const Tracker&) = delete;
  Tracker& operator=(const Tracker&) = delete;
  virtual ~Tracker() = default;

  /// The cgroup or job that the command must be born in, if there is one.
  [[nodiscard]] virtual os::Native boundary() const { return os::no_handle; }
  /// As `Plan::path`.
  [[nodiscard]] virtual std::string path() const { return {}; }
  virtual void adopt(Leader leader) = 0;

  /// Reaps what has died, and tells what has happened to the leader since the last call.
  virtual std::optional<LeaderEvent> collect() = 0;
  /// Asks every process to end, once.
  virtual void ask(bool hang_up) = 0;
  /// `ask` is to pass these members over. See `Asked::note`.
  virtual void note_asked(const Asked::Filter& /*is_asked*/, Duration /*good_for*/) {}
  /// Does nothing once the leader has exited.
  virtual void signal_leader(os::Signal /*signal*/) {}
  /// One round of killing. The keeper repeats it until there is proof.
  virtual void kill() = 0;
  /// Valid straight after `collect`.
  virtual bool prove_empty() = 0;
  /// Valid straight after `prove_empty`.
  [[nodiscard]] virtual BlindSpot blind_spot() const { return BlindSpot::none; }
  /// False if the system lets this leader's children out of the boundary.
  [[nodiscard]] virtual bool is_tight() const { return true; }
  virtual Wakeup wakeup() { return {}; }

  /// Members that a reader of the process table could not tie to the range.
  [[nodiscard]] virtual std::vector<os::ProcessId> remembered() const { return {}; }
  [[nodiscard]] virtual std::vector<SparedProgram> spared() const { return {}; }
  /// Whether some of them may still be our children, so that no later range could be proven empty.
  [[nodiscard]] virtual bool spares_any() const { return false; }
  virtual bool out_of_memory() { return false; }
  virtual Usage usage() = 0;
  /// Whether, once empty, this can serve as it is for another range.
  virtual bool fits(const Plan& /*plan*/) { return false; }
};

/// Fails with `containment_unavailable`, `cap_unenforceable` or `untrusted_manager`.
Result<std::unique_ptr<Tracker>> make_tracker(const Plan& plan);

}  // namespace paddock::containment
