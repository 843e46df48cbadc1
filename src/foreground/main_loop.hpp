#pragma once

#include <functional>
#include <memory>

#include "os/loop/loop.hpp"

namespace paddock::foreground {

/// A signal or console event that has reached the program.
struct Notice {
  enum class Kind {
    leave,            ///< TERM, HUP, or INT from a process.
    typed_interrupt,  ///< Ctrl-C or Ctrl-\, which the foreground command got too.
    typed_suspend,
    resumed,
    resized,
    child_changed,
    for_command,  ///< Any other signal that the loop's role listens for.
  };
  Kind kind = Kind::leave;
  int signal = 0;
};

/// An event loop on the main thread, which also tells of signals. There is one in the process.
/// Signals that were ignored at the program's start stay ignored.
class MainLoop : public os::Loop {
 public:
  /// Each hears of more signals than the one before.
  enum class Role {
    server,
    viewer,   ///< Ctrl-Z is reported, where it would otherwise stop the program.
    runner,   ///< QUIT and WINCH from a process, USR1, USR2 and ALRM are for the command.
    wrapper,  ///< So is every other that can be caught, and does not come of a fault of our own.
  };
  explicit MainLoop(Role role);
  MainLoop(const MainLoop&) = delete;
  MainLoop& operator=(const MainLoop&) = delete;
  ~MainLoop();

  /// Thread-safe. What was posted before still runs.
  void quit() {
    post([this] { stop(); });
  }
  /// It has told of all signals that came before its end.
  void run(const std::function<void(Notice)>& on_notice);

 private:
  struct Platform;
  std::unique_ptr<Platform> platform_;
};

/// Ends the process by that signal, with no core dump. It returns where the system will not have that, as in
/// process 1.
void die_of(int signal);

/// As under `nohup`.
bool ignores_hang_up();

}  // namespace paddock::foreground
