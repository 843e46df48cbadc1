#include "terminal/shell_start.hpp"

#include <set>

namespace paddock::terminal {
namespace {

using Files = ShellStart::Files;
using Options = std::set<std::string>;

/// Takes the option out, by any of its names.
bool take(Options& options, std::initializer_list<const char*> names) {
  std::size_t found = 0;
  for (const char* name : names) found += options.erase(name);
  return found != 0;
}

ShellStart as_bash(Options& options, std::string rcfile) {
  ShellStart start{.shell = ShellStart::Shell::bash, .rcfile = std::move(rcfile)};
  const bool no_rc = take(options, {"--norc"});
  const bool no_profile = take(options, {"--noprofile"});
  if (take(options, {"--login", "-l"})) {
    start.files = no_profile ? Files::none : Files::login;
  } else if (no_rc) {
    start.files = Files::none;
  }
  if (take(options, {"--noediting"})) start.options.emplace_back("--noediting");
  return start;
}

ShellStart as_zsh(Options& options) {
  ShellStart start{.shell = ShellStart::Shell::zsh};
  if (take(options, {"-f", "--no-rcs", "--norcs", "--no_rcs"})) start.files = Files::none;
  if (take(options, {"-l", "--login"})) start.options.emplace_back("-l");
  if (take(options, {"-d", "--no-globalrcs"})) start.options.emplace_back("-d");
  take(options, {"--interactive"});
  return start;
}

}  // namespace

std::optional<ShellStart> ShellStart::recognise(const std::vector<std::string>& argv) {
  if (argv.empty()) return std::nullopt;
  const std::string program = argv[0].substr(argv[0].rfind('/') + 1);
  const auto is = [&](const std::string& shell) {
    // With or without a version, as in `zsh-5.9`.
    return program.starts_with(shell) &&
           program.find_first_not_of("-.0123456789", shell.size()) == std::string::npos;
  };
  if (!is("bash") && !is("zsh")) return std::nullopt;

  Options options;
  std::string rcfile;
  for (auto word = argv.begin() + 1; word != argv.end(); ++word) {
    if (is("bash") && (*word == "--rcfile" || *word == "--init-file") && word + 1 != argv.end()) {
      rcfile = *++word;
    } else if (word->size() < 2 || !word->starts_with('-') || word->starts_with("--")) {
      options.insert(*word);
    } else {
      for (const char letter : word->substr(1)) options.insert(std::string{'-', letter});
    }
  }
  take(options, {"-i"});
  ShellStart start = is("bash") ? as_bash(options, std::move(rcfile)) : as_zsh(options);
  return options.empty() ? std::optional(std::move(start)) : std::nullopt;
}

}  // namespace paddock::terminal
