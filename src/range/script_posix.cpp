#include <algorithm>

#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "range/last_command.hpp"
#include "range/request.hpp"
#include "text/strings.hpp"

namespace paddock::range {
namespace {

/// Linux refuses an argument or a variable of 128 KiB.
constexpr std::size_t longest_argument = std::size_t{100} << 10;

/// The script is on descriptor 3, whole before the shell starts. None of this is left when it runs.
constexpr std::string_view read_and_run =
    R"(_paddock=$(command -p cat <&3) || exit 126; exec 3<&-; eval "unset _paddock; $_paddock")";

bool mentions(std::string_view script, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text::contains(script, part); });
}

/// The shell becomes the program at once, and nothing of its own command line is left.
bool is_one_program(std::string_view script, const std::optional<LastCommand>& last) {
  return last && text::trim(last->before).empty() && !mentions(script, {"(", "`"});
}

std::string if_else(const std::string& test, const std::string& yes, const std::string& no) {
  return "if { [[ " + test + " ]]; } 2>/dev/null; then " + yes + "; else " + no + "; fi";
}

/// `exec` makes a relative path absolute, and a script would see that as its `$0`. A fresh `bash -c` becomes
/// the script under the name that it was given. It would read `BASH_ENV` again, and a binary's `LD_PRELOAD`
/// is not meant for it.
std::string becoming(const LastCommand& last, const std::string& plain) {
  const auto through = [&](std::string_view prefix) {
    return std::string(last.assignments).append(prefix).append(last.words);
  };
  if (!text::contains(last.program, "/") || last.program.starts_with('/')) return through("exec ");
  return if_else("$(IFS= read -rn2 _0 <" + std::string(last.program) + R"( && echo "$_0") == '#!')",
                 if_else("-z ${BASH_ENV-}", through(R"(exec "$BASH" --norc -c '"$@"' "$0" )"), plain),
                 through("exec "));
}

/// `bash -c` replaces itself with its last command, so that a signal reaches that, and death by one is not
/// taken for exit 128+N. Under `eval` it does not, so the script is made to, where bash itself would.
std::string ending_in_exec(const std::string& script, const std::optional<LastCommand>& last) {
  if (!last) return script;
  const std::string plain = std::string(last->assignments).append(last->words);
  // The test changes what these stand for, also within a function.
  if (mentions(plain, {"$?", "${?", "$_", "${_", "PIPESTATUS", "LINENO"})) return script;
  const std::string program(last->program);
  if (mentions(last->before, {program + "()", program + " ()", "function " + program})) return script;
  if (mentions(plain, {"$(", "`"}) && mentions(last->before, {"$?", "PIPESTATUS"})) return script;
  // Before version 4, a substitution does not show the traps of its shell.
  const std::string can_exec =
      "$- != *[xv]* && $BASH_VERSINFO -gt 3 && $(trap; type -t -- " + program + ") == file";
  return std::string(last->before) + if_else(can_exec, becoming(*last, plain), plain) +
         std::string(last->after);
}

bool looks_for_processes(std::string_view script) {
  return mentions(script, {"pgrep", "pkill", "killall", "pidof", "ps ", "ps|", "/proc/"});
}

/// Keeps the text out of the shell's command line, where `pkill -f` would find it and end the shell.
void pass_script(wire::Launch& order, const std::string& script) {
  const std::string shell = std::filesystem::path(order.argv.front()).filename();
  const auto last = find_last_command(script);
  // Only bash's scripts are made to end in `exec`. The others would report death by a signal as exit 128+N
  // under `eval`, so they get it only where the script could find its own shell.
  const bool hides = shell == "bash" || (text::contains(" sh dash ash ksh mksh zsh ", " " + shell + " ") &&
                                         looks_for_processes(script));
  if (!hides || is_one_program(script, last)) {
    order.argv.push_back(script);
    return;
  }
  const std::string rewritten = shell == "bash" ? ending_in_exec(script, last) : script;
  std::erase_if(order.environment, [](const std::string& entry) { return os::sets_variable(entry, "_0"); });
  order.environment.push_back("_0=" + (rewritten.size() <= longest_argument ? rewritten : script));
  order.argv.emplace_back(shell == "bash" ? R"(declare +x _0; eval "$_0")" : R"(eval "unset _0; $_0")");
}

}  // namespace

std::filesystem::path script_shell(const std::string& chosen) {
  if (chosen.find('/') != std::string::npos) return chosen;
  if (auto found = os::find_program(chosen.empty() ? "bash" : chosen)) return *found;
  if (!chosen.empty()) return chosen;
  return os::is_executable("/bin/bash") ? "/bin/bash" : "/bin/sh";
}

Result<void> add_script(Request& request, const std::string& script, const std::string& shell) {
  auto& argv = request.order.argv;
  argv = {script_shell(shell).string(), "-c"};
  if (script.size() <= longest_argument) {
    // A script that begins like an option must not be taken for one.
    pass_script(request.order, script.starts_with('-') || script.starts_with('+') ? " " + script : script);
    return {};
  }
  auto file = os::anonymous_file(script);
  if (!file) return fail(file.error());
  request.handles.push_back(std::move(*file));
  argv.emplace_back(read_and_run);
  return {};
}

}  // namespace paddock::range
