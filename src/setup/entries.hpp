#pragma once

// The kinds of entry that several hosts have. Setup keeps no record: it knows its own entries by their form,
// with any folder in their path. Released forms must stay known, and all others are the person's.

#include <array>
#include <functional>

#include "agent/agent.hpp"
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
  Json command{};            ///< Its program and arguments, if it has setup's form.
  bool is_approved = false;  ///< The host does not ask before each of its tools.
};

/// An MCP server with `command` and `args`. It is the person's once it has variables, or options that setup
/// does not give.
Found find_server(const Json& entry);
/// Adds a note if the server is the person's own.
Step step_for_server(const Request& request, const Found& found, Plan& plan);

/// The same, where setup's entry has an approval.
Step step_for_approved_server(const Request& request, const Found& found, Plan& plan);

struct ServerEntry {
  Path path;
  Json value;
};

void edit_server(Settings& settings, Step step, const ServerEntry& server);

/// Takes out the setting by which version 1 named `paddock-shell`.
void remove_first_shell(Settings& settings, const Path& path);

/// For a POSIX shell: runs `paddock hook HOST`, or succeeds in silence if Paddock has gone.
std::string hook_line(const std::string& paddock, agent::Kind host);
/// Whether it is such a line, or one of version 1, for a Paddock anywhere.
bool is_hook_line(const Json& line, agent::Kind host);

struct Hook {
  std::string event;
  std::string matcher;  ///< Empty for all.
  Json handler;
};

/// What `edit_hooks` needs of a file.
std::vector<Place> places_of(const std::vector<Hook>& hooks);
/// In the form that the hosts share. Of a handler that `is_ours`, only what it runs and matches is updated.
void edit_hooks(Goal goal, Settings& settings, const std::vector<Hook>& hooks,
                const std::function<bool(const Json&)>& is_ours);

}  // namespace paddock::setup
