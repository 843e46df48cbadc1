#pragma once

#include "engine/claims.hpp"
#include "keeper/host_link.hpp"
#include "keeper/scribe.hpp"

namespace paddock::keeper {

/// The keeper's part in a range's containers. Their watchers stop them. This keeps the stop waiting for that,
/// and finishes it for a watcher that has been killed.
class ContainerStop {
 public:
  ContainerStop(HostLink& host, Scribe& scribe);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// Whether the range has called an engine's client.
  [[nodiscard]] bool has_been_used() const;
  [[nodiscard]] engine::Claims claims() const { return engine::Claims(folder_); }
  /// When the kill is due. Once, it answers with a later time, if these members only wait for an engine.
  std::optional<os::Clock::time_point> put_off_kill(const std::function<os::ProcessTable()>& members);
  /// When no process is left. It blocks, and is false if a container may still run that should not.
  bool finish(bool was_stopped);

 private:
  void tell(const wire::Containers& news);

  HostLink& host_;
  Scribe& scribe_;
  std::filesystem::path folder_;
  bool has_put_off_ = false;
  bool has_told_of_silence_ = false;
};

}  // namespace paddock::keeper
