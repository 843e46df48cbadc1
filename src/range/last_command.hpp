#pragma once

#include <optional>
#include <string_view>

namespace paddock::range {

/// The simple command with which a shell script ends. The views point into the script.
struct LastCommand {
  std::string_view before;       ///< All that leads up to it.
  std::string_view assignments;  ///< As in `PORT=80 `.
  std::string_view program;      ///< Its first word, as written.
  std::string_view words;        ///< The program and its arguments.
  std::string_view after;  ///< Separators, comments, and the here-documents of earlier commands on its line.
};

/// Finds the command that a shell could replace itself with: one that is not redirected, in a pipeline, in
/// the background or a builtin. Nothing if there is none, or if the script has syntax that leaves any doubt.
std::optional<LastCommand> find_last_command(std::string_view script);

}  // namespace paddock::range
