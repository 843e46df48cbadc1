#pragma once

// The kinds of entry that several hosts have. Setup keeps no record: it knows its own entries by their form,
// with any folder in their path. Released forms must stay known, and all others are the person's.

#include <array>
#include <functional>

#include "setup/request.hpp"
#include "setup/settings.hpp"

namespace paddock::setup {

/// Whether it is an absolute path to a program of that name.
bool names_program(const Json& value, std::string_view name);
/// What setup may give `--shell` on Windows, best first.
inline constexpr std::array windows_shells{"bash", "pwsh", "powershell"};
/// Whether this program and these arguments are a server that setup could have added.
bool is_our_server(const Json& program, const Json& arguments);
/// Null if there is no such member, or no object.
Json field(const Json& object, const std::string& key);

enum class Step { none, add, update, remove, keep_theirs };

/// An entry as it is now.
struct Found {
  bool exists = false;
  Json program{};  ///< The path in it, if it has setup's form.
};

/// An MCP server with `command` and `args`. It is the person's once it has options or variables.
Found find_server(const Json& entry);
/// Adds a note if the server is the person's own.
Step step_for_server(const Request& request, const Found& found, Plan& plan);

struct ServerEntry {
  Path path;
  Path program;  ///< Where Paddock's own path is.
  Json value;
};

void edit_server(const Request& request, Settings& settings, Step step, const ServerEntry& server);

/// A setting that names a shell. Sets `Plan::holds_shell`, or adds a note that says why not.
void edit_shell(const Request& request, Settings& settings, const Path& path, Plan& plan);

struct Hook {
  std::string event;
  std::string matcher;  ///< Empty for all.
  Json handler;
};

/// What `edit_hooks` needs of a file.
std::vector<Place> places_of(const std::vector<Hook>& hooks);
/// In the form that Claude Code and Codex share. Of a handler that `is_ours`, only the command is updated.
void edit_hooks(Goal goal, Settings& settings, const std::vector<Hook>& hooks,
                const std::function<bool(const Json&)>& is_ours);

}  // namespace paddock::setup
