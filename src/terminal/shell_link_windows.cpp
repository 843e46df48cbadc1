#include <algorithm>

#include "terminal/shell_link.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::terminal {

// The hooks talk through FIFOs, and their proof rests on a POSIX terminal's input queue. No shell is watched.
Result<std::unique_ptr<ShellLink>> ShellLink::open(Command& command, const Handlers& /*handlers*/) {
  command.env["HISTFILE"] = "/dev/null";  // For Git Bash and its kin.
  const std::string name = text::lower(text::from_path(text::to_path(command.argv.front()).stem()));
  const auto only_tunes_it = [](const std::string& word) {
    return text::lower(word) == "-nologo" || text::lower(word) == "-noprofile";
  };
  if ((name == "pwsh" || name == "powershell") &&
      std::all_of(command.argv.begin() + 1, command.argv.end(), only_tunes_it))
    command.argv.insert(
        command.argv.end(),
        {"-NoExit", "-Command", "try { Set-PSReadLineOption -HistorySaveStyle SaveNothing } catch {}"});
  return nullptr;
}

}  // namespace paddock::terminal
