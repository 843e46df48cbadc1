#pragma once

#include <paddock/status.hpp>

#include "os/process/process.hpp"

namespace paddock::wire {

/// By the calendar, which is the clock that an engine reports in.
using Moment = std::chrono::sys_time<Duration>;

/// A container, and the one run of it that is the range's.
struct Ward {
  Container container{};
  Moment started_at{};
  std::uint32_t restarts = 0;  ///< By the engine itself, after failures.
  Duration stop_timeout = std::chrono::seconds(10);
  bool was_asked = false;
  bool operator==(const Ward&) const = default;
};

/// A stop that the engine has not confirmed, and that later starts of Paddock try again.
struct Arrears {
  Moment since{};
  Moment tried_at{};
  Duration pause = std::chrono::seconds(1);  ///< It doubles, since each try holds up a command.
  bool operator==(const Arrears&) const = default;
};

/// What one `docker` or `podman` command of a range may have started, and what it is known to have.
struct Claim {
  std::vector<std::string> engine{};  ///< A client, with the options that lead it to the same engine.
  std::vector<std::string> environment{};
  os::ProcessId client{};
  os::ProcessId watcher{};
  Moment began_at{};
  std::optional<Moment> ended_at{};  ///< What starts later is not the command's doing.
  bool is_open = true;               ///< More may yet be found.

  std::string folder{};  ///< Of its range's claims.
  std::string chat{};    ///< The same for the ranges of one chat, server or wrapped agent.

  // Where to look: by id where that is known, and otherwise by name or by project.
  std::vector<std::string> ids{};
  std::string name{};  ///< Of the container that `run` makes.
  std::string project{};
  std::vector<std::string> services{};        ///< Those of the project that the command starts.
  std::string one_off_name{};                 ///< Of the container that `compose run` makes.
  std::vector<std::string> running_before{};  ///< By name, since compose may replace one by another.
  /// The runs that were its chat's already. What takes the place of one is the command's.
  std::vector<Ward> earlier{};
  /// The client may be attached to a container that is not the command's, and would pass a signal on to that.
  bool shares_containers = false;

  std::vector<Ward> wards{};
  std::optional<Arrears> arrears{};
  bool operator==(const Claim&) const = default;
};

}  // namespace paddock::wire
