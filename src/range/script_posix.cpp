#include <algorithm>
#include <array>

#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "range/request.hpp"
#include "text/strings.hpp"

namespace paddock::range {
namespace {

/// Linux refuses an argument or a variable of 128 KiB.
constexpr std::size_t longest_argument = std::size_t{100} << 10;

/// The script is on descriptor 3, whole before the shell starts. None of this is left when it runs.
constexpr std::string_view read_and_run =
    R"(_paddock=$(command -p cat <&3) || exit 126; exec 3<&-; eval "unset _paddock; $_paddock")";

bool has_word(std::string_view script, std::string_view word) {
  const auto is_boundary = [&](std::size_t at) {
    return at >= script.size() || text::contains(" \t\n;&|<>()`'\"/", script.substr(at, 1));
  };
  for (auto at = script.find(word); at != std::string_view::npos; at = script.find(word, at + 1)) {
    if (is_boundary(at - 1) && is_boundary(at + word.size())) return true;
  }
  return false;
}

bool looks_for_processes(std::string_view script) {
  return text::contains(script, "/proc/") ||
         std::ranges::any_of(std::array{"pgrep", "pkill", "killall", "pidof", "ps"},
                             [&](std::string_view program) { return has_word(script, program); });
}

/// A script that looks for processes would find its own text in the shell's command line, and `pkill -f`
/// would end the shell. No other is hidden, since under `eval` a shell never becomes its last command, and so
/// reports that one's death by a signal as exit 128+N.
void pass_script(wire::Launch& order, const std::string& script) {
  const std::string shell = std::filesystem::path(order.argv.front()).filename();
  if (!text::contains(" bash sh dash ash ksh mksh zsh ", " " + shell + " ") || !looks_for_processes(script)) {
    order.argv.push_back(script);
    return;
  }
  std::erase_if(order.environment, [](const std::string& entry) { return os::sets_variable(entry, "_0"); });
  order.environment.push_back("_0=" + script);
  order.argv.emplace_back(R"(eval "unset _0; $_0")");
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
  request.order.runs_script = true;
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
