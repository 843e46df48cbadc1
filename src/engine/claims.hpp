#pragma once

// A range's claims are files in a folder that is named after its keeper. Each is written by its watcher, and
// once that is dead by whoever ends the range. A range that has used no engine has no folder.

#include <filesystem>

#include "os/system/clock.hpp"
#include "wire/claim.hpp"

namespace paddock::engine {

/// Holds the stand-ins and the claims. Empty if this user has no such place.
std::filesystem::path home();
std::filesystem::path claims_folder(const std::filesystem::path& home, const os::ProcessId& keeper);

class ClaimFile {
 public:
  /// A new one in that folder, which `save` makes.
  ClaimFile(const std::filesystem::path& folder, wire::Claim fresh);
  /// The oldest first.
  static std::vector<ClaimFile> read_all(const std::filesystem::path& folder);

  /// False if it cannot be written.
  bool save();

  wire::Claim claim;

 private:
  std::filesystem::path path_;
  wire::Claim saved_;
};

/// All the claims of one range, as they stand when this is made.
class Claims {
 public:
  explicit Claims(const os::ProcessId& keeper);
  explicit Claims(std::filesystem::path folder);

  [[nodiscard]] bool empty() const { return files_.empty(); }
  [[nodiscard]] std::vector<Container> containers() const;
  [[nodiscard]] bool are_watched() const;
  /// Whether a watcher has yet to learn what its command, which has ended, has started.
  [[nodiscard]] bool are_being_decided() const;
  /// A client that would pass a request to end on to a container: to the range's in place of its own stop
  /// signal, or to somebody else's. The first ends with its container, and the watcher kills the second.
  [[nodiscard]] bool is_attached(const os::ProcessEntry& process) const;
  /// How much longer a stop may take, if all these members only wait for the engine, which is at work.
  [[nodiscard]] std::optional<Duration> time_left_for(const os::ProcessTable& members) const;

  // For when the range has no process left. A watcher that lives all the same has been spared, and so has its
  // claim.

  /// The longest that `stop_all` may take. 0 if there is nothing to ask the engine.
  [[nodiscard]] Duration time_to_finish() const;
  /// False if any may still run. Those in arrears are tried only when due, and none is begun after that time.
  bool stop_all(os::Clock::time_point last_retry = {});
  /// For a range that nobody has stopped.
  void release_all();
  /// The range is a person's now, so its containers are no longer its chat's.
  void note_kept() const;
  /// Removes them if their containers are gone, and otherwise leaves them in arrears, for `sweep`.
  void close(bool are_gone);

 private:
  std::filesystem::path folder_;
  std::vector<ClaimFile> files_;
};

/// Those of all other ranges.
std::vector<wire::Claim> rivals_of(const wire::Claim& claim);
/// Those of its own range, and of its chat's others.
std::vector<wire::Claim> kin_of(const wire::Claim& claim);

/// Stops the containers of the ranges whose keepers are dead, but for those whose watcher lives. An engine
/// that does not answer is asked again by later calls, ever more rarely, for a day.
void sweep();

}  // namespace paddock::engine
