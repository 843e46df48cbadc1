#pragma once

#include <cstdint>
#include <memory>

namespace paddock::cli {

/// Makes `paddock run` and its command look like one job to the calling shell, and leaves the terminal as it
/// was found. Does nothing without a terminal.
class JobControl {
 public:
  /// Notes the terminal's modes. Make it before the command starts.
  JobControl();
  JobControl(const JobControl&) = delete;
  JobControl& operator=(const JobControl&) = delete;
  ~JobControl();

  /// `own_group`: the command is not in our process group, and has taken the foreground if we had it.
  void started(std::int64_t pid, bool own_group);
  /// Ctrl-Z is the command's to obey or ignore: we stop only once it has.
  void on_typed_suspend();
  void on_command_suspended(int signal);
  void on_resumed();
  /// Takes back the foreground. Whether the command held it tells if it alone got the typed signals.
  bool take_back_terminal();
  /// `cut_short`: something in the range had no chance to restore the modes itself.
  void restore_modes(bool cut_short);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace paddock::cli
