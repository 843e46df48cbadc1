#pragma once

#include <filesystem>

#include "os/system/handle.hpp"

namespace paddock::os {

/// Tells, without polling, that a file or its folder may have been removed or renamed. On Windows it never
/// does.
class RemovalWatch {
 public:
  explicit RemovalWatch(const std::filesystem::path& file);

  /// Becomes readable, and stays so until `clear`. Empty if the system would not watch.
  [[nodiscard]] const Handle& news() const { return news_; }
  void clear() const;

 private:
  Handle news_;
  Handle folder_;  ///< macOS only.
};

}  // namespace paddock::os
