#pragma once

#include <filesystem>
#include <memory>

namespace paddock::os {

/// A program that can still be started after its file has been removed or replaced, as an upgrade does.
class PinnedProgram {
 public:
  /// If the file cannot be opened, only its name is kept.
  explicit PinnedProgram(std::filesystem::path name);
  PinnedProgram(const PinnedProgram&) = delete;
  PinnedProgram& operator=(const PinnedProgram&) = delete;
  ~PinnedProgram();

  [[nodiscard]] const std::filesystem::path& name() const { return name_; }
  /// The file to start: its name, for as long as that means the same file. It may block.
  std::filesystem::path file();

 private:
  struct Pin;
  std::filesystem::path name_;
  std::unique_ptr<Pin> pin_;
};

}  // namespace paddock::os
