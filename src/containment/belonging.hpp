#pragma once

// The evidence that a process in a range is the person's own: they see it, or they share it.

#include "agent/role.hpp"
#include "os/process/sockets.hpp"

namespace paddock::containment {

/// A process, and what it is running.
struct Program {
  /// It blocks for as long as the process hangs in a page fault.
  static Program read(const os::ProcessEntry& entry);

  [[nodiscard]] bool is_called(std::string_view name) const;
  [[nodiscard]] std::string line() const;
  /// The argument after that option, or empty.
  [[nodiscard]] std::string value_of(std::string_view option) const;

  os::ProcessEntry entry{};
  std::vector<std::string> arguments{};
  agent::Variables variables{};
};

/// Judges one snapshot of a range.
class Belonging {
 public:
  /// `users` is the environment that the range began with, and so stands for that of the user's other
  /// programs.
  Belonging(const std::vector<Program>& range, const agent::Variables& users)
      : range_(range), users_(users) {}

  /// It is a client of a display outside the range, and no program drives it.
  bool is_seen(const Program& program);
  /// It is a multiplexer, an ssh master or a key agent, which others would find or are using.
  bool is_shared(const Program& program);
  /// Its parent, if that is only there to run it and would take it along: a sandbox, or a part of the same
  /// installation.
  [[nodiscard]] const Program* launcher_of(const Program& program) const;

 private:
  [[nodiscard]] const Program* parent_of(const Program& program) const;
  [[nodiscard]] bool is_driven(const Program& program) const;
  bool uses_outside_display(const Program& program);
  bool has_outside_client(const std::vector<os::LocalSocket>& own);
  bool range_holds(std::uint64_t socket);
  [[nodiscard]] bool is_usual_tmux_socket(const std::string& path) const;
  [[nodiscard]] bool is_usual_control_path(const std::string& path) const;
  [[nodiscard]] bool is_usual_gnupg_home(const Program& program) const;

  const std::vector<Program>& range_;
  const agent::Variables& users_;
  os::LocalSockets sockets_;
  std::optional<std::set<std::uint64_t>> held_;
};

}  // namespace paddock::containment
