#include "range/environment.hpp"

#include <algorithm>

#include "os/host/host.hpp"
#include "text/strings.hpp"

namespace paddock::range {
namespace {

/// A name that ends in `*` stands for all that begin so.
constexpr std::string_view about_hosts_terminal =
    "GPG_TTY SSH_TTY TTY TMUX TMUX_PANE STY WINDOW WINDOWID TERMCAP COLUMNS LINES COLORTERM COLORFGBG "
    "TERM_PROGRAM TERM_PROGRAM_VERSION TERM_SESSION_ID TERMINAL_EMULATOR LC_TERMINAL LC_TERMINAL_VERSION "
    "VTE_VERSION XTERM_VERSION WT_SESSION WT_PROFILE_ID TILIX_ID ZELLIJ ZELLIJ_PANE_ID ZELLIJ_SESSION_NAME "
    "ITERM_* KITTY_* WEZTERM_* ALACRITTY_* GHOSTTY_* KONSOLE_* GNOME_TERMINAL_* TERMINATOR_* "
    "VSCODE_INJECTION VSCODE_SHELL_INTEGRATION VSCODE_NONCE";
constexpr std::string_view about_hosts_process =
    "ELECTRON_RUN_AS_NODE ELECTRON_NO_ATTACH_CONSOLE ELECTRON_NO_ASAR NODE_CHANNEL_FD "
    "NODE_CHANNEL_SERIALIZATION_MODE NODE_UNIQUE_ID VSCODE_PID VSCODE_CWD VSCODE_IPC_HOOK VSCODE_NLS_CONFIG "
    "VSCODE_AMD_ENTRYPOINT VSCODE_ESM_ENTRYPOINT VSCODE_HANDLES_UNCAUGHT_ERRORS LISTEN_PID LISTEN_FDS "
    "LISTEN_FDNAMES NOTIFY_SOCKET WATCHDOG_PID WATCHDOG_USEC JOURNAL_STREAM";
/// Each of these would beat an `EDITOR` that the command sets.
constexpr std::string_view preferred_editors =
    "VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR GH_EDITOR HGEDITOR SVN_EDITOR JJ_EDITOR KUBE_EDITOR SUDO_EDITOR "
    "SYSTEMD_EDITOR";

// Git takes its editor from GIT_EDITOR, `git -c`, these settings, its files, VISUAL and EDITOR, in that
// order. So these hide the user's files, and hand on to the last two. With no editor named, Git goes on with
// the text that it has, as a rebase needs. That must not pass for a success in silence.
constexpr std::string_view git_editors =
    R"x('core.editor=f() { e=${VISUAL:-${EDITOR:-false}}; if [ "$e" != false ]; then eval "$e \"\$@\""; )x"
    R"x(else echo "paddock: nothing was edited, since the command names no editor in GIT_EDITOR" >&2; )x"
    R"x(fi; }; f' 'sequence.editor=f() { eval "$(git var GIT_EDITOR) \"\$@\""; }; f')x";

class Variables {
 public:
  explicit Variables(std::vector<std::string> entries) : entries_(std::move(entries)) {}

  /// Empty if it is not set.
  [[nodiscard]] std::string get(std::string_view name) const {
    const auto found =
        std::ranges::find_if(entries_, [&](const auto& entry) { return os::sets_variable(entry, name); });
    return found == entries_.end() ? "" : found->substr(name.size() + 1);
  }
  void set(std::string_view name, const std::optional<std::string>& value) {
    std::erase_if(entries_, [&](const std::string& entry) { return os::sets_variable(entry, name); });
    if (value) entries_.push_back(std::string(name) + "=" + *value);
  }
  void set_if_empty(std::string_view name, const std::string& value) {
    if (get(name).empty()) set(name, value);
  }
  void remove_all(std::string_view names) {
    for (const std::string_view name : text::split(names, ' ')) {
      if (!name.ends_with('*')) {
        set(name, std::nullopt);
        continue;
      }
      std::erase_if(entries_,
                    [&](const auto& entry) { return entry.starts_with(name.substr(0, name.size() - 1)); });
    }
  }
  std::vector<std::string> take() { return std::move(entries_); }

 private:
  std::vector<std::string> entries_;
};

void turn_off_pagers(Variables& variables) {
  for (const char* pager : {"PAGER", "GIT_PAGER", "GH_PAGER", "MANPAGER", "SYSTEMD_PAGER"})
    variables.set(pager, "cat");
}

void turn_off_editors(Variables& variables) {
  variables.remove_all(preferred_editors);
  variables.set("EDITOR", "false");  // So that a program learns that nothing was edited.
  // Where `git -c` keeps its settings. Every release of Git reads it, and the last setting wins.
  const std::string inherited = variables.get("GIT_CONFIG_PARAMETERS");
  variables.set("GIT_CONFIG_PARAMETERS",
                (inherited.empty() ? "" : inherited + " ") + std::string(git_editors));
}

}  // namespace

std::vector<std::string> environment_for(const Command& command, std::vector<std::string> inherited) {
  Variables variables(std::move(inherited));
  // The host's would be wrong, and a shell sets it anew.
  if (!command.cwd.empty()) variables.set("PWD", std::nullopt);
  if (command.preset != Preset::none) {
    variables.remove_all(about_hosts_terminal);
    variables.remove_all(about_hosts_process);
    variables.set_if_empty("AI_AGENT", "paddock");
  }
  if (command.preset == Preset::unattended) {
    if (!command.env.contains("PAGER")) turn_off_pagers(variables);
    turn_off_editors(variables);
    variables.set("GIT_TERMINAL_PROMPT", "0");
    variables.set("GCM_INTERACTIVE", "never");
    variables.set_if_empty("PYTHONUNBUFFERED", "1");
  }
  for (const auto& [name, value] : command.env) variables.set(name, value);
  return variables.take();
}

}  // namespace paddock::range
