#pragma once

// The subcommands: what each is given, and the function that carries it out and returns the exit status.

#include <optional>
#include <paddock/status.hpp>
#include <string>
#include <variant>
#include <vector>

namespace paddock::cli {

/// The status for Paddock's own failures, as GNU `timeout` has it.
inline constexpr int own_failure = 125;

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
  std::vector<std::string> argv;
};

struct Mcp {
  RangeFlags range;
  bool structured = false;
  std::string owner;
  std::string shell;
  std::uint32_t max_jobs = 10;
  Duration max_wait = std::chrono::seconds(50);
  bool no_control = false;
};

/// Help or a usage error has been printed, and there is nothing more to do.
struct Exit {
  int status = 0;
};

using Invocation = std::variant<Exit, Run, Mcp>;

Invocation parse(std::vector<std::string> arguments);

inline int execute(const Exit& exit) { return exit.status; }
int execute(const Run& options);
int execute(const Mcp& options);

/// One line on standard error.
void say(const std::string& message);

}  // namespace paddock::cli
