#include "range/request.hpp"

#include <algorithm>

#include "engine/stand_ins.hpp"
#include "ledger/history.hpp"
#include "os/host/account.hpp"
#include "os/host/host.hpp"
#include "os/system/error.hpp"
#include "range/environment.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::range {
namespace {

namespace fs = std::filesystem;

bool has_nul(std::string_view string) { return string.find('\0') != std::string_view::npos; }

Result<void> check(const Command& command) {
  const auto refuse = [](std::string message) {
    return fail(ErrorCode::invalid_argument, std::move(message));
  };
  if (command.argv.empty() && command.script.empty()) return refuse("there is no program or command to run");
  if (!command.argv.empty() && !command.script.empty()) return refuse("give a program or a script, not both");
  if (has_nul(command.script) || std::ranges::any_of(command.argv, has_nul)) {
    return refuse("a command cannot hold a NUL character");
  }
  if (has_nul(text::from_path(command.cwd))) return refuse("a folder's name cannot hold a NUL character");
  for (const auto& [name, value] : command.env) {
    if (name.empty() || text::contains(name, "=") || has_nul(name) || has_nul(value.value_or(""))) {
      return refuse("the environment variable '" + text::one_line(name) +
                    "' needs a name without '=', and no NUL character");
    }
  }
  if (command.timeout && *command.timeout < Duration(0)) return refuse("the timeout cannot be negative");
  if (command.memory_bytes == 0U || command.max_processes == 0U) return refuse("a cap must be more than 0");
  if (command.grace && *command.grace < Duration(0)) return refuse("the grace period cannot be negative");
  if (command.stop_signal && !parse_signal(std::to_string(*command.stop_signal)))
    return refuse("this system has no signal " + std::to_string(*command.stop_signal));
  if (command.spare.any() && !os::has_signals())
    return refuse("no process can be let out of a range on Windows");
  return {};
}

/// A folder that was deleted may have been made anew, as by a clean checkout, so its path is what counts.
Result<std::string> absolute_folder(const fs::path& wanted, fs::path present) {
  if (wanted.is_absolute()) return text::from_path(wanted);
  std::error_code error;
  if (present.empty()) present = fs::current_path(error);
  if (error) present = os::deleted_present_folder();
  if (present.empty()) {
    const std::string last_known = text::one_line(os::variable("PWD").value_or("."));
    return os::cannot("find the present folder, once '" + last_known + "'", error, ErrorCode::bad_folder);
  }
  // On Windows, `D:x` is relative to that drive's own present folder.
  return text::from_path(wanted.empty() ? present : fs::absolute(present / wanted, error));
}

}  // namespace

Result<Request> describe(const Command& command, wire::Attachment attachment, const Defaults& defaults) {
  if (auto checked = check(command); !checked) return fail(checked.error());
  Request request;
  wire::Launch& order = request.order;
  if (command.timeout) order.deadline = os::from_now(*command.timeout);
  if (attachment != wire::Attachment::caller || !command.cwd.empty()) {
    const auto wanted = command.preset == Preset::none ? command.cwd : os::expand_home(command.cwd);
    if (!wanted) return fail(ErrorCode::bad_folder, "cannot find the home folder that '~' stands for");
    auto folder = absolute_folder(*wanted, defaults.folder);
    if (!folder) return fail(folder.error());
    order.folder = std::move(*folder);
  }
  std::vector<std::string> inherited;
  if (!command.replace_env) inherited = defaults.environment ? *defaults.environment : os::environment();
  order.environment = environment_for(command, std::move(inherited));
  if (defaults.host != Host::app) order.history = ledger::history::usual_file();
  // The packages' own commands have no preset, and are promised just the environment that they ask for.
  const bool is_tools = defaults.host == Host::server && command.preset != Preset::none;
  order.may_use_engine = (is_tools || defaults.host == Host::foreground) && !command.replace_env &&
                         engine::add_stand_ins(order.environment);
  order.attachment = attachment;
  order.argv = command.argv;
  order.grace = command.grace.value_or(defaults.grace);
  if (command.stop_signal) order.stop_signal = os::Signal{*command.stop_signal};
  order.spare = command.spare;
  order.expendable = command.expendable;
  if (command.preset != Preset::none) {
    request.discretion = {command.argv.empty() ? "-c " + command.script : text::join(command.argv, " "),
                          text::to_path(order.folder)};
    if (command.input) request.discretion.add(*command.input);
  }
  request.selection = {
      defaults.containment,
      {.memory_bytes = command.memory_bytes.value_or(0), .max_processes = command.max_processes.value_or(0)}};
  return request;
}

}  // namespace paddock::range
