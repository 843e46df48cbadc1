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
  stopping,   ///< A stop is under way or, if there is a `detail`, could not be confirmed.
  completed,  ///< The command exited, in any way, and the range is proven empty.
  killed,     ///< Paddock stopped it, and the range is proven empty.
  failed,     ///< Paddock lost track of it, or the host's own work failed.
};

struct Process {
  std::int64_t pid = 0;
  std::int64_t parent = 0;
  std::string command{};  ///< The start of its command line, made safe to print on one line.
  std::uint64_t memory_bytes = 0;
  Duration cpu{};
};

/// What is known of a piece of work at one moment. No field is inferred from another.
struct Status {
  State state = State::running;
  /// One of these two is set once the command itself has exited.
  std::optional<int> exit_code{};
  std::optional<int> signal{};
  bool output_ended = false;
  bool confirmed_empty = false;
  std::string reason{};  ///< Why it is being stopped, was killed, or failed.
  std::string detail{};
  std::optional<Containment> containment{};  ///< Not set for work that the host runs itself.
  /// Who is still there, once the command has exited or a stop is unconfirmed.
  std::vector<Process> processes{};
  Duration wall{};
  Duration cpu{};                                    ///< Of the whole range; known once it is empty.
  std::optional<std::uint64_t> peak_memory_bytes{};  ///< Known once a range with a memory cap is empty.
  std::chrono::system_clock::time_point started_at{};

  /// Nothing more will change.
  [[nodiscard]] bool settled() const { return state != State::running && state != State::stopping; }
};

/// The names used on the command line and in replies: `process-group`, `completed`.
std::string_view name(Containment containment);
std::string_view name(State state);
/// `KILL` for 9.
std::string signal_name(int signal);

}  // namespace paddock
