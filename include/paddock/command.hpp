#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace paddock {

using Duration = std::chrono::milliseconds;

/// Laid over the host's environment as it is at the start. An empty optional removes the variable.
using Environment = std::map<std::string, std::optional<std::string>>;

/// Which programs are let out of a range, with their descendants, when it ends. The command itself never is,
/// nor what is still below it when it is stopped.
struct Sparing {
  /// What is a person's own: a program that has a window and that no other drives, and a multiplexer, ssh
  /// master or key agent that they share. It also covers an agent's shared daemon, and the work of its hooks.
  bool personal = false;
  std::vector<std::string> programs{};  ///< By the names of their files.
  /// A package manager that the command has left installing, as an agent leaves its own update.
  bool installers = false;

  [[nodiscard]] bool any() const { return personal || installers || !programs.empty(); }
};

/// What is done to the inherited environment, before `Command::env` is laid over it.
enum class Preset {
  none,
  /// Leaves out what describes the host's own terminal or process, such as `GPG_TTY` and `TMUX`, and sets
  /// `AI_AGENT` unless it is set. A leading `~` in `cwd` is the user's home.
  agent,
  /// As `agent`, for a command that nobody can answer: no pager or editor waits, and Python is unbuffered.
  unattended,
};

/// What to start. Give `argv` or `script`, not both. Strings are UTF-8.
struct Command {
  /// The program and its arguments, with no shell. The program is looked up in the command's own `PATH`.
  std::vector<std::string> argv{};
  /// Text for the runtime's shell, of any length.
  std::string script{};
  /// Empty means the host's present folder.
  std::filesystem::path cwd{};
  Environment env{};
  /// All of standard input. Without it the command reads the null device.
  std::optional<std::string> input{};
  /// Stops the range this long after the call, even if it is still starting, with the reason `timeout`.
  std::optional<Duration> timeout{};
  /// Caps on the whole range. One that this machine cannot enforce fails the start.
  std::optional<std::uint64_t> memory_bytes{};
  std::optional<std::uint32_t> max_processes{};
  /// How long a stop of this range waits between asking and killing. By default, the runtime's.
  std::optional<Duration> grace{};
  /// What a stop asks with, in place of TERM. Windows has no signals, and refuses it.
  std::optional<int> stop_signal{};
  /// Nothing can be let out of a range on Windows, so there it is refused.
  Sparing spare{};
  /// Standard input stays open after `input`, for `Job::send` and `Range::send`.
  bool keep_stdin = false;
  Preset preset = Preset::none;
  /// `env` is the whole environment, and nothing of the host's is inherited.
  bool replace_env = false;
  /// When memory runs out, Linux kills its processes before the host.
  bool expendable = false;
};

}  // namespace paddock
