#pragma once

#include <cstdint>
#include <optional>
#include <paddock/command.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace paddock {

/// The ways to hold a range, strongest first.
enum class Containment { systemd_scope, cgroup, job_object, subreaper, process_group };

enum class State {
  running,    ///< Also after the command has exited, while others in its range live.
  stopping,   ///< A stop is under way, or could not be confirmed.
  completed,  ///< The command exited, in any way, and the range is gone.
  killed,     ///< Paddock stopped it, and the range is gone.
  failed,     ///< Paddock lost track of it, its slow start failed, or the host's own work failed.
  kept,       ///< A person has taken it over with `paddock keep`. It runs on, and is its owner's no more.
};

/// How far work has come. It tells apart what `State::running` and `State::stopping` each join.
enum class Phase {
  starting,  ///< The program has not begun to run.
  running,
  stopping,
  unconfirmed,  ///< The end of a stop is overdue, and `detail` says why. It may still come.
  settled,
};

enum class StopCause {
  request,  ///< A caller's, who may have given a reason.
  timeout,
  memory_limit,
  job_limit,
  archive,
  shutdown,
  keeper_lost,
  leftovers,  ///< The program had exited, and what it left running was not wanted.
};

/// Who asks for a stop.
enum class Requester { program, person };

/// What a person has stopped, which the owner of the work may not expect.
enum class PersonsStop { none, one_process, whole };

/// How it is known that a range is gone.
enum class Proof {
  kernel,    ///< The kernel vouches for it: no process could have left the range.
  observed,  ///< All that Paddock saw is gone, but a process could have left unseen.
};

struct Process {
  std::int64_t pid = 0;
  std::int64_t parent = 0;
  std::string command{};  ///< The start of its command line, made safe to print on one line.
  std::uint64_t memory_bytes = 0;
  Duration cpu{};
  bool suspended = false;  ///< By a signal such as STOP, or by a debugger.
};

/// One that a range has started through the `docker` or `podman` command.
struct Container {
  enum class State {
    running,
    exited,   ///< By itself, or by somebody else's doing.
    stopped,  ///< With the range.
    left,     ///< It is not the range's to stop, and `detail` says why.
    unknown,  ///< The engine does not answer.
  };
  std::string id{};
  std::string name{};
  std::string image{};
  State state = State::running;
  std::string detail{};
  std::vector<std::uint16_t> ports{};  ///< Those that it publishes for TCP, while it runs.
  bool operator==(const Container&) const = default;
};

/// What is known of a piece of work at one moment. No field is inferred from another.
struct Status {
  State state = State::running;
  /// One of these two is set once the command itself has exited.
  std::optional<int> exit_code{};
  std::optional<int> signal{};
  bool output_ended = false;
  bool confirmed_empty = false;  ///< `proof` says how well.
  std::string reason{};          ///< Why it is being stopped, was killed, or failed.
  std::string detail{};
  std::optional<Containment> containment{};  ///< Not set for work that the host runs itself.
  /// Who is still there, once the command has exited or a stop is unconfirmed.
  std::vector<Process> processes{};
  Duration wall{};
  Duration cpu{};                                    ///< Of the whole range; known once it is empty.
  std::optional<std::uint64_t> peak_memory_bytes{};  ///< Known once a range with a memory cap is empty.
  std::chrono::system_clock::time_point started_at{};
  Phase phase = Phase::running;
  std::optional<StopCause> cause{};   ///< What `reason` says in words, if Paddock has stopped the work.
  std::optional<Proof> proof{};       ///< Set once a range is gone.
  std::optional<std::int64_t> pid{};  ///< Of the command itself, while it runs.
  std::vector<Process> spared{};  ///< What `Command::spare` has let out. Their descendants are not listed.
  PersonsStop persons_stop = PersonsStop::none;
  std::vector<std::uint16_t> ports{};  ///< The TCP ports on which the range listens, in rising order.
  /// With `Command::keep_stdin`: input that was accepted, and that the range has not read. Once the work has
  /// settled, it never will.
  std::uint64_t unread_input_bytes = 0;
  /// What the command left running, and was stopped for that: by `RangeOptions::linger`, or in a terminal.
  std::vector<Process> leftovers{};
  bool forced = false;  ///< The grace period ran out, so clean-up may have been cut short.
  /// With `Command::expendable`: it failed, and while it ran the kernel killed a process for lack of memory.
  bool out_of_memory = false;
  bool exited_before_stop = false;      ///< So the stop met only what the command had left running.
  bool kept = false;                    ///< It is a person's own, by `paddock keep`.
  std::vector<Container> containers{};  ///< Only Paddock's own programs follow these, and not the library.

  /// Nothing more will change.
  [[nodiscard]] bool settled() const { return state != State::running && state != State::stopping; }
};

/// The names used on the command line and in replies: `process-group`, `completed`.
std::string_view name(Containment containment);
std::string_view name(State state);
std::string_view name(Container::State state);
std::string_view name(Proof proof);
std::string_view name(StopCause cause);
/// `KILL` for 9.
std::string signal_name(int signal);
/// Of `TERM`, `sigterm` or `15`. Nothing if this system has no such signal.
std::optional<int> parse_signal(std::string_view name);

}  // namespace paddock
