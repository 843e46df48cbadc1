#pragma once

#include <optional>

#include "rpc/arguments.hpp"

namespace paddock::guard {

/// A command that no rule knows, with these arguments.
std::string as_opaque(std::vector<std::string> what);

/// All by which a tool's call starts or types something, in the form in which a host judges its own shell
/// tool.
struct Act {
  /// Nothing for a call that only reads, waits, interrupts or stops.
  static std::optional<Act> of(std::string_view tool, const rpc::Arguments& arguments);
  /// For a call that starts that command.
  static Act of(std::string_view tool, const Command& command);

  /// The `texts` as they would be given to a shell in another folder, if this one is not empty, and without
  /// `env`.
  [[nodiscard]] std::vector<std::string> in_setting(const std::filesystem::path& folder) const;
  bool operator==(const Act&) const = default;

  std::string tool{};
  std::string target{};  ///< The job or terminal that is typed into.
  /// Text for a shell: the command, and then its input, which may be for a shell too.
  std::vector<std::string> texts{};
  /// What no rule can judge, such as keys, by `as_opaque`. Mostly empty.
  std::string opaque{};
  std::string cwd{};
  Environment env{};
};

}  // namespace paddock::guard
