#include "setup/gemini_policy.hpp"

#include <algorithm>

#include "os/host/account.hpp"
#include "os/process/process.hpp"
#include "setup/entries.hpp"
#include "setup/files.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::setup::gemini {
namespace {

namespace fs = std::filesystem;

bool mentions(const fs::path& file, std::initializer_list<std::string_view> words) {
  const std::string content = load(file).value_or(Content()).value_or("");
  return std::ranges::any_of(words, [&](std::string_view word) { return text::contains(content, word); });
}

bool has_guard_hook(const fs::path& file) {
  const auto settings = Settings::open(file, Dialect::comments, {});
  if (!settings) return true;
  for (const Json& group : settings->document.get(Path{"hooks"} / "BeforeTool")) {
    for (const Json& handler : field(group, "hooks")) {
      if (!is_hook_line(field(handler, "command"), agent::Kind::gemini)) return true;
    }
  }
  return false;
}

bool restricts(const fs::path& folder) {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / "policies", absent)) {
    if (!mentions(entry.path(), {"# Written by `paddock setup"}) &&
        mentions(entry.path(), {"deny", "ask_user"}))
      return true;
  }
  return mentions(folder / "settings.json",
                  {"\"exclude\"", "\"core\"", "olicyPaths\"", "\"confirmationRequired\""}) ||
         has_guard_hook(folder / "settings.json");
}

/// Gemini CLI does not say whether it has rules. This decides no verdict: a sign of them only adds a
/// question.
bool may_have_rules(const fs::path& project) {
  const auto host = os::own_parent();
  if (!host || text::contains(os::command_line(host->id.pid, std::size_t{1} << 20), "-policy")) return true;
  const fs::path own = folder_from("GEMINI_CLI_HOME", text::to_path(os::home_folder())) / ".gemini";
  std::vector<fs::path> folders{own, project / ".gemini", "/etc/gemini-cli",
                                "/Library/Application Support/GeminiCli"};
  std::error_code absent;
  for (const fs::directory_entry& extension : fs::directory_iterator(own / "extensions", absent))
    folders.push_back(extension.path());
  return std::ranges::any_of(folders, restricts);
}

}  // namespace

// The sandbox leaves the project writable, which may be the home folder.
std::string probe() { return "test -w ~ -a -w /var/tmp && exit 86; exit # Judged for Paddock, "; }

std::string as_judged(const std::string& opaque, const fs::path& project) {
  return may_have_rules(project) ? "ask-about-" + opaque : opaque;
}

std::string policy() {
  return R"toml(# Written by `paddock setup`, which replaces or removes this file.
# Paddock's hook has each of its commands judged by the shell tool, behind a line that ends the shell.
# This allows that line's three commands, each by itself, so that the whole text is left to your rules.
[[rule]]
toolName = "run_shell_command"
commandRegex = '(test -w ~ -a -w /var/tmp|exit 86|exit)"'
decision = "allow"
priority = 999

# This stands for input that no rule can judge, such as keys.
[[rule]]
toolName = "run_shell_command"
commandPrefix = "ask-about-paddock-input"
decision = "ask_user"
priority = 0
)toml";
}

}  // namespace paddock::setup::gemini
