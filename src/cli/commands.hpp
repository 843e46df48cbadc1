#pragma once

// The subcommands: what each is given, and the function that carries it out and returns the exit status.

#include <optional>
#include <paddock/error.hpp>
#include <paddock/status.hpp>
#include <string>
#include <variant>
#include <vector>

#include "agent/agent.hpp"
#include "containment/spared.hpp"
#include "foreground/messages.hpp"

namespace paddock::cli {

using foreground::own_failure;
using foreground::say;

/// The status of the commands other than `run` and `mcp`, when they could not do as they were asked.
inline constexpr int request_failed = 1;

struct RangeFlags {
  Duration grace = std::chrono::seconds(3);
  std::optional<Containment> containment;
  std::optional<std::uint64_t> memory_bytes;
  std::optional<std::uint32_t> max_processes;
  bool quiet = false;
};

struct Run {
  RangeFlags range;
  std::optional<Duration> timeout;
  bool wait_for_leftovers = false;
  std::string report;
  bool preserve_status = false;
  std::optional<int> stop_signal;
  Sparing spare = containment::with_persons_names({});
  std::vector<std::string> argv;
};

struct Wrap : Run {
  bool outlive_parent = false;
  bool mcp_server = false;
};

struct ServerFlags {
  RangeFlags range;
  std::string owner;
  std::string shell;
  std::uint32_t max_jobs = 10;
  Duration max_wait = std::chrono::seconds(50);
  bool no_control = false;
  std::uint64_t log_size = std::uint64_t{64} << 20;
  bool login = false;
  Sparing spare = containment::with_persons_names({.personal = true});
};

struct Mcp : ServerFlags {
  bool structured = false;
  bool no_notifications = false;
  bool watch_gemini = false;
  bool unguarded = false;
};

struct Serve : ServerFlags {};

struct Doctor {
  bool json = false;
  bool self_test = false;
  std::vector<std::string> role;  ///< Not empty in the processes that the self-test starts.
  std::string invoked_as;
};

struct Ps {
  bool json = false;
  bool all = false;
  bool watch = false;
  bool tree = false;
  bool orphans = false;
};

/// A job or a terminal of one of the user's servers.
struct Target {
  std::string id;
  std::optional<std::int64_t> server;
};

struct Follow {
  Target target;
};

struct Attach {
  Target target;
  bool read_only = false;
};

struct Stop {
  std::vector<std::string> words;  ///< Ids, pids, labels and ports.
  bool all = false;
  std::optional<std::int64_t> server;
};

struct Keep {
  Target target;
};

struct History {
  bool json = false;
};

struct Wait {
  Target target;
};

struct Archive {
  std::string owner;
};

struct Setup {
  std::optional<agent::Kind> agent;  ///< Not set for all that are found.
  bool dry_run = false;
  bool remove = false;
  std::string invoked_as;  ///< `argv[0]`.
};

/// What a host runs at the events that setup has chosen. The event comes on standard input.
struct Hook {
  agent::Kind agent{};
};

/// What setup puts under a host's built-in shell.
struct Shell {
  agent::Kind agent{};
  std::vector<std::string> argv;
};

struct ForApp {
  std::vector<std::string> words;
};

/// Help or a usage error has been printed, and there is nothing more to do.
struct Exit {
  int status = 0;
};

using Invocation = std::variant<Exit, Run, Wrap, Mcp, Serve, Doctor, Ps, Follow, Attach, Stop, Keep, History,
                                Wait, Archive, Setup, Hook, Shell, ForApp>;

Invocation parse(std::vector<std::string> arguments);

inline int execute(const Exit& exit) { return exit.status; }
int execute(const Run& options);
int execute(const Wrap& options);
int execute(const Mcp& options);
int execute(const Serve& options);
int execute(const Doctor& options);
int execute(const Ps& options);
int execute(const Follow& options);
int execute(const Attach& given);
int execute(const Stop& options);
int execute(const Keep& options);
int execute(const History& options);
int execute(const Wait& options);
int execute(const Archive& options);
int execute(const Setup& options);
int execute(const Hook& options);
int execute(const Shell& options);
int execute(const ForApp& options);

inline int give_up(const Error& error) {
  say(error.message);
  return request_failed;
}

}  // namespace paddock::cli
