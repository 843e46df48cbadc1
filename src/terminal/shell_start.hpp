#pragma once

#include <optional>
#include <string>
#include <vector>

namespace paddock::terminal {

/// How an interactive bash or zsh was asked to start.
struct ShellStart {
  enum class Shell { bash, zsh };
  enum class Files { rc, login, none };

  /// Nothing for any other program, or for options that might run something else than a prompt.
  static std::optional<ShellStart> recognise(const std::vector<std::string>& argv);

  Shell shell = Shell::bash;
  Files files = Files::rc;
  std::string rcfile{};
  std::vector<std::string> options{};  ///< Those that stay as they are.
};

}  // namespace paddock::terminal
