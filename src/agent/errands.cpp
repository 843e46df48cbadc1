#include "agent/errands.hpp"

#include <algorithm>
#include <vector>

#include "agent/agent.hpp"
#include "text/strings.hpp"

namespace paddock::agent {
namespace {

using Words = std::vector<std::string_view>;

bool is_among(std::string_view word, std::initializer_list<std::string_view> list) {
  return std::ranges::find(list, word) != list.end();
}

/// `npm` of `/usr/lib/npm-cli.js`.
std::string_view bare_name(std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  return file.substr(0, file.find_first_of(".-"));
}

/// A program's bare name, and its arguments but for the options. For a script, the program is the script.
Words operands(std::string_view command_line) {
  Words words = text::split(command_line, ' ');
  std::erase_if(words, [](std::string_view word) { return word.starts_with('-'); });
  const bool is_script = words.size() > 1 && text::contains(words[1], "/") &&
                         !text::contains(command_line, " -c ") &&
                         is_among(bare_name(words[0]), {"node", "bash", "sh", "ruby", "python3"});
  if (is_script) words.erase(words.begin());
  words.resize(std::max<std::size_t>(words.size(), 3));
  words[0] = bare_name(words[0]);
  return words;
}

}  // namespace

// The program's name is no help: Claude Code's is a version number, in a folder that may have spaces.
bool is_shared_service(std::string_view command_line) {
  const auto has = [&](std::string_view words) { return text::contains(command_line, words); };
  if (has(" -c ")) return false;  // A shell, whose script only mentions one.
  return (has("codex app-server ") && (has(" --managed-daemon") || has(" app-server daemon "))) ||
         (has("claude") && (has(" daemon run --origin ") || has(" --bg-pty-host ")));
}

bool is_installer(std::string_view command_line) {
  const Words words = operands(command_line);
  // Any more, and it may be a prompt.
  if (kind_called(words[0])) return is_among(words[1], {"install", "update", "upgrade"}) && words[2].empty();
  return is_among(words[0], {"npm", "pnpm", "yarn", "bun", "volta", "brew", "pipx"}) &&
         is_among(words[1] == "global" ? words[2] : words[1],
                  {"i", "install", "add", "up", "update", "upgrade"});
}

}  // namespace paddock::agent
