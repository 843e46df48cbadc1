#pragma once

#include <cstdint>
#include <memory>

#include "wire/wire.hpp"

namespace paddock::foreground {

/// Makes this program and its command look like one job to the calling shell, and leaves the terminal as it
/// was found. Does nothing without a terminal.
class JobControl {
 public:
  /// Notes the terminal's modes. Make it before the command starts.
  JobControl();
  JobControl(const JobControl&) = delete;
  JobControl& operator=(const JobControl&) = delete;
  ~JobControl();

  /// For a command that must leave the terminal to its caller, unless that has handed it over as input.
  [[nodiscard]] static wire::Grouping modest_grouping();
  /// For a command that we pass signals on to. In our group it would get twice those that are sent to the
  /// group, so it has its own, unless that would cost it or a neighbour the terminal.
  [[nodiscard]] wire::Grouping separate_grouping() const;

  /// `own_group`: the command is not in our process group.
  void started(std::int64_t pid, wire::Grouping grouping, bool own_group);
  /// A signal from the terminal has reached our group. The command's gets it too, if that is another.
  void share_typed(int signal);
  /// Ctrl-Z is the command's to obey or ignore: we stop only once it has.
  void on_typed_suspend();
  void on_command_suspended(int signal);
  void on_resumed();
  /// Takes back the foreground. Whether the command held it tells if it alone got the typed signals.
  bool take_back_terminal();
  /// `cut_short`: something in the range had no chance to restore the modes itself.
  void restore_modes(bool cut_short);
  /// Undoes what a full-screen program turns on, for one that was killed.
  void restore_screen();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace paddock::foreground
