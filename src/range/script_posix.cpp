#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "range/request.hpp"

namespace paddock::range {
namespace {

/// Linux refuses an argument of 128 KiB.
constexpr std::size_t longest_argument = std::size_t{100} << 10;

/// The script is on descriptor 3, whole before the shell starts. None of this is left when it runs.
constexpr std::string_view read_and_run =
    R"(_paddock=$(command -p cat <&3) || exit 126; exec 3<&-; eval "unset _paddock; $_paddock")";

/// Looked for in the host's `PATH`, so that a command may have any.
std::string shell_program(const std::string& chosen) {
  if (chosen.find('/') != std::string::npos) return chosen;
  if (auto found = os::find_program(chosen.empty() ? "bash" : chosen)) return found->string();
  if (!chosen.empty()) return chosen;
  return os::is_executable("/bin/bash") ? "/bin/bash" : "/bin/sh";
}

}  // namespace

Result<void> add_script(Request& request, const std::string& script, const std::string& shell) {
  auto& argv = request.order.argv;
  argv = {shell_program(shell), "-c"};
  if (script.size() <= longest_argument) {
    // A script that begins like an option must not be taken for one.
    argv.push_back(script.starts_with('-') || script.starts_with('+') ? " " + script : script);
    return {};
  }
  auto file = os::anonymous_file(script);
  if (!file) return fail(file.error());
  request.handles.push_back(std::move(*file));
  argv.emplace_back(read_and_run);
  return {};
}

}  // namespace paddock::range
