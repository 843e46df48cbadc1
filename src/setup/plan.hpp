#pragma once

// All that a run of `setup` will do. It is worked out in full before anything is touched.

#include <filesystem>
#include <paddock/command.hpp>
#include <string>
#include <vector>

#include "setup/files.hpp"

namespace paddock::setup {

struct FileChange {
  std::filesystem::path file{};
  Content before{};
  Content after{};
  std::vector<std::string> summary{};  ///< For the person: "add the MCP server".
};

struct Plan {
  std::vector<FileChange> files{};
  std::vector<Command> commands{};
  /// What is left as it is and why, and what the person has yet to do.
  std::vector<std::string> notes{};
  /// What will be contained, besides Paddock's own tools, and what will not.
  std::vector<std::string> contained{};
  std::vector<std::string> loose{};
  /// Whether the host's verdicts will reach Paddock's tools, which else start nothing.
  bool can_judge = true;

  void covers(bool is_contained, std::string what) {
    (is_contained ? contained : loose).push_back(std::move(what));
  }
  [[nodiscard]] bool changes_nothing() const { return files.empty() && commands.empty(); }
};

/// Writes the files and then runs the commands. After a failure it puts the files back.
Result<void> carry_out(const Plan& plan);

}  // namespace paddock::setup
