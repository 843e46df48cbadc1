#pragma once

// What the keeper's Windows bodies share.

#include <thread>

#include "keeper/host_link.hpp"
#include "os/ipc/pipe_windows.hpp"

namespace paddock::keeper {

struct HostLink::Platform {
  explicit Platform(os::Native connection) : pipe(connection), input(connection), output(connection) {}

  os::Handle pipe;
  os::PipeInput input;
  os::PipeOutput output;
  os::Handle host_process;
  os::Handle alarm = os::own(::CreateEventW(nullptr, FALSE, FALSE, os::alarm_name(os::own_pid()).c_str()));
  bool owns_console = false;  ///< False where it is the caller's.
};

/// A terminal's console, and the process of the system's that serves it.
class Pseudoconsole {
 public:
  static Result<std::shared_ptr<Pseudoconsole>> open(wire::TerminalSize size, const os::Handle& input,
                                                     const os::Handle& output);
  Pseudoconsole(HPCON console, os::ProcessId server) : console_(console), server_(server) {}
  Pseudoconsole(const Pseudoconsole&) = delete;
  Pseudoconsole& operator=(const Pseudoconsole&) = delete;
  /// Waits for the last output to be written, but not for long.
  ~Pseudoconsole();

  [[nodiscard]] HPCON native() const { return console_; }
  void resize(wire::TerminalSize size) const;
  /// Tells all its programs that it is closing. Does not wait.
  void close();

 private:
  HPCON console_;
  os::ProcessId server_;
  std::thread closer_;
};

}  // namespace paddock::keeper
