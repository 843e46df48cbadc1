#pragma once

#include <array>
#include <optional>
#include <paddock/command.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::terminal {

/// All that differs from one watched shell to another, but for the hooks themselves.
class Dialect {
 public:
  using Options = std::span<const std::string>;
  /// How to start the shell so that it loads the hooks.
  struct Start {
    std::vector<std::string> options{};
    Environment variables{};
  };

  /// By its file's name, with or without a version. Null for any other program.
  static const Dialect* of(std::string_view program);
  static std::span<const Dialect* const> all();

  Dialect() = default;
  Dialect(const Dialect&) = delete;
  Dialect& operator=(const Dialect&) = delete;
  virtual ~Dialect() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  /// Why it can never be proven idle, or empty.
  [[nodiscard]] virtual std::string standing_doubt() const { return {}; }

  [[nodiscard]] virtual std::string hooks_file() const = 0;
  /// That file's content, for a private folder.
  [[nodiscard]] virtual std::string hooks(const std::string& folder) const = 0;
  /// Nothing for options that might run something else than a prompt. `changes` are the command's own to the
  /// environment.
  [[nodiscard]] virtual std::optional<Start> start(Options options, const std::string& folder,
                                                   const Environment& changes) const = 0;
  /// What to type at the prompt of one that a watched shell has replaced itself with. Nothing where the
  /// user's history file would get that line.
  [[nodiscard]] virtual std::optional<std::string> line_to_load_hooks(Options /*options*/,
                                                                      const std::string& /*folder*/) const {
    return std::nullopt;
  }

  /// History expansion, completion, the editor's keys and the locale all act on what is typed.
  [[nodiscard]] virtual bool survives_typing(std::string_view line) const;
  /// What to type to run the file `command` in the folder.
  [[nodiscard]] virtual std::string line_to_run_file() const {
    return R"(\builtin source "$__paddock_dir/command")";
  }
};

const Dialect& bash_dialect();
const Dialect& zsh_dialect();
const Dialect& fish_dialect();
const Dialect& powershell_dialect();

/// As one word of a POSIX shell.
std::string as_word(std::string_view word);
/// The variable as the command will have it, or empty. It must be among `variables_that_terminals_read`.
std::string inherited(const Environment& changes, const std::string& variable);
inline constexpr std::array variables_that_terminals_read{"LANG",    "LC_ALL",         "LC_CTYPE",
                                                          "ZDOTDIR", "PROMPT_COMMAND", "PYTHONSTARTUP"};

/// The user's shell if that is bash or zsh, or else one that can be watched, or else the system's.
std::string usual_shell();

}  // namespace paddock::terminal
