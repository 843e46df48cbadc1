#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <paddock/error.hpp>
#include <span>
#include <string_view>

#include "os/loop/loop.hpp"
#include "os/process/process.hpp"

namespace paddock::range {

/// A keeper process and the connection to it, as bytes and handles.
class KeeperLink {
 public:
  struct Handlers {
    std::function<void(std::string_view)> on_data;
    /// After all its data, and once the process is dead and reaped.
    std::function<void()> on_gone;
  };

  /// `with_caller`: the keeper gets the host's descriptors and ignored signals, to hand on to its command.
  static Result<std::unique_ptr<KeeperLink>> spawn(os::Loop& loop, const std::filesystem::path& program,
                                                   bool with_caller, Handlers handlers);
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

}  // namespace paddock::range
