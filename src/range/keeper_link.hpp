#pragma once

#include <functional>
#include <memory>
#include <paddock/error.hpp>
#include <span>
#include <string_view>

#include "os/loop/loop.hpp"
#include "os/process/pinned_program.hpp"
#include "os/process/process.hpp"

namespace paddock::range {

/// A keeper that has been started, and has no link yet.
struct NewKeeper {
  /// It blocks for as long as the keeper's `exec` does, so call it without the lock.
  /// `with_caller`: the keeper gets the host's descriptors and ignored signals, to hand on to its command.
  static Result<std::unique_ptr<NewKeeper>> spawn(os::PinnedProgram& program,
                                                  const std::vector<std::string>& environment,
                                                  bool with_caller);
  NewKeeper() = default;
  NewKeeper(const NewKeeper&) = delete;
  NewKeeper& operator=(const NewKeeper&) = delete;
  /// Ends the process and waits for it, unless a link has taken it.
  ~NewKeeper();

  /// Completes `id`, which begins with only the pid, and opens `process`.
  void identify() {
    // Where SIGCHLD is ignored, a keeper's pid is anyone's as soon as it ends.
    if (const auto entry = os::inspect(id.pid); entry && entry->parent == os::own_pid()) id = entry->id;
    process = os::open_process(id);
  }

  os::ProcessId id;
  os::Handle connection;
  os::Handle process;
};

/// A keeper process and the connection to it, as bytes and handles.
class KeeperLink {
 public:
  struct Handlers {
    std::function<void(std::string_view)> on_data;
    /// After all its data, and once the process is dead and reaped.
    std::function<void()> on_gone;
  };

  static Result<std::unique_ptr<KeeperLink>> attach(os::Loop& loop, NewKeeper& keeper, Handlers handlers);
  KeeperLink() = default;
  KeeperLink(const KeeperLink&) = delete;
  KeeperLink& operator=(const KeeperLink&) = delete;
  /// A keeper that still lives takes this for the host's death.
  virtual ~KeeperLink() = default;

  [[nodiscard]] virtual os::ProcessId id() const = 0;
  /// Never blocks. If it fails, nothing was sent. A dead keeper is no failure: `on_gone` will tell.
  virtual Result<void> send(std::string_view frame, std::span<const os::Handle> handles) = 0;
  /// Tells the keeper to finish and exit.
  virtual void hang_up() = 0;
  /// Continues it, in case a command has stopped it.
  virtual void resume() = 0;
  virtual void kill() = 0;
};

/// Sees to it that keepers which have lost their links are reaped when they end. It does not wait.
void reap_later(const std::vector<os::ProcessId>& keepers);

}  // namespace paddock::range
