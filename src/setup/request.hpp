#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <paddock/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::setup {

enum class Goal { connect, remove };

/// What is asked for, and where this Paddock is. Paths are absolute, and in UTF-8.
struct Request {
  /// `invoked_as` is this program's `argv[0]`.
  static Result<Request> make(Goal goal, const std::string& invoked_as);

  /// Fails if Paddock's path is to be written, and has one of these parts, which the host would misread.
  [[nodiscard]] Result<void> check_path(std::string_view host,
                                        std::initializer_list<std::string_view> special) const;

  /// These words, and then the command that starts the MCP server.
  [[nodiscard]] std::vector<std::string> with_server(std::vector<std::string> words = {}) const;

  /// Whether something is to be put under the hosts' built-in shells.
  [[nodiscard]] bool holds_shell() const { return goal == Goal::connect && is_posix; }

  Goal goal = Goal::connect;
  /// By the link through which it is reached, if any, since an upgrade may replace what lies behind that.
  std::string paddock{};
  bool is_posix = true;
  std::vector<std::string> server_arguments{"mcp"};
  std::filesystem::path home{};
};

/// The folder that a variable names, or else `usual`.
std::filesystem::path folder_from(std::string_view variable, const std::filesystem::path& usual);

}  // namespace paddock::setup
