#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

namespace paddock::owners {

/// Hands out `<kind>-<n>`, so that an id from before a restart, or from another server, never names new work.
///
/// The file `last-<kind>` holds the last number in decimal, and a line end. An empty one means none yet.
/// Where it cannot be kept or understood, numbering goes on from a random large number.
class IdCounter {
 public:
  /// An empty folder means the user's own.
  explicit IdCounter(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::string next(const std::string& kind);

 private:
  struct Last {
    std::uint64_t number = 0;
    bool unsaved = false;  ///< The file does not hold this number.
  };

  std::filesystem::path folder_;
  std::map<std::string, Last> last_;
};

}  // namespace paddock::owners
