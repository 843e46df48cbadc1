#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "os/process/command_windows.hpp"
#include "range/request.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::range {
namespace {

/// PowerShell would turn any failure of the last command into 1. The empty line ends a comment or a backtick.
constexpr const char* pass_on_exit_code =
    "\n\nif (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }";

Result<void> add_cmd_script(wire::Launch& order, std::string_view script) {
  const std::string_view line = script.substr(0, script.find_last_not_of("\r\n") + 1);
  if (line.find_first_of("\r\n") != std::string_view::npos) {
    return fail(ErrorCode::invalid_argument,
                "cmd.exe would run only the first line of this command: join the lines with && or &");
  }
  // With /s it takes off the outer quotation marks and leaves all else as written. /d skips AutoRun.
  order.argv.insert(order.argv.end(), {"/d", "/s", "/c"});
  order.verbatim = '"' + std::string(line) + '"';
  return {};
}

/// The shells of MSYS and Cygwin take `\\` in an argument for `\`, and cut a long one short. So such a script
/// goes in variables, and this answers with the command that runs it.
std::string through_variables(std::string_view script, std::vector<std::string>& environment) {
  constexpr std::size_t longest_variable = 30'000;
  std::string names;
  std::string values;
  for (int number = 1; !script.empty(); ++number) {
    std::size_t size = std::min(script.size(), longest_variable);
    while (size < script.size() && size > 1 && text::is_continuation(script[size])) --size;
    const std::string name = "PADDOCK_SCRIPT" + (number == 1 ? "" : "_" + std::to_string(number));
    environment.push_back(name + "=" + std::string(script.substr(0, size)));
    script.remove_prefix(size);
    names += " " + name;
    values += "$" + name;
  }
  return "eval \"unset" + names + "; " + values + "\"";
}

}  // namespace

std::filesystem::path script_shell(const std::string& chosen) {
  return chosen.empty() ? os::cmd_program() : os::find_program(chosen).value_or(os::widen(chosen));
}

Result<void> add_script(Request& request, const std::string& script, const std::string& shell) {
  const auto program = script_shell(shell);
  auto& argv = request.order.argv;
  argv = {text::from_path(program)};
  const std::string name = text::lower(text::from_path(program.stem()));
  if (name == "cmd") return add_cmd_script(request.order, script);
  if (name == "powershell" || name == "pwsh") {
    argv.insert(argv.end(), {"-NoProfile", "-NonInteractive", "-Command", script + pass_on_exit_code});
  } else if (constexpr std::size_t longest_argument = 4000;
             name.ends_with("sh") && name != "fish" &&
             (script.size() > longest_argument || text::contains(script, "\\"))) {
    argv.insert(argv.end(), {"-c", through_variables(script, request.order.environment)});
  } else {
    // A script that begins like an option must not be taken for one.
    argv.insert(argv.end(),
                {"-c", script.starts_with('-') || script.starts_with('+') ? " " + script : script});
  }
  return {};
}

}  // namespace paddock::range
