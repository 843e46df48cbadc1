#include <algorithm>

#include "cli/commands.hpp"
#include "os/file/file.hpp"
#include "os/host/account.hpp"
#include "os/host/console.hpp"
#include "os/system/error.hpp"
#include "setup/host_command.hpp"
#include "setup/hosts.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::cli {
namespace {

std::string changes_in_words(const setup::Plan& plan, bool dry_run) {
  std::string lines;
  for (const setup::FileChange& change : plan.files) {
    lines += (dry_run ? "Would change " : "Changed ") + text::from_path(change.file) + ":\n";
    for (const std::string& edit : change.summary) lines += "  " + edit + "\n";
  }
  for (const Command& command : plan.commands) {
    lines += (dry_run ? "Would run: " : "Ran: ") + setup::shell_line(command.argv) + "\n";
  }
  if (lines.empty()) lines = "Nothing to change.\n";
  for (const std::string& note : plan.notes) lines += "\n" + note + "\n";
  return lines;
}

std::string coverage_in_words(const setup::Host& host, const setup::Plan& plan) {
  const std::string host_name(host.name);
  std::string lines = "\nOnce " + host_name + " is restarted:\n  Contained: Paddock's tools";
  for (const std::string& part : plan.contained) lines += "; " + part;
  if (!plan.loose.empty()) lines += ".\n  Not contained: " + text::join(plan.loose, "; ");
  lines += ".\n  Left alone: your hooks, and its updater.\n\n";
  if (plan.can_judge) return lines + "Paddock's tools obey " + std::string(host.rules) + ".\n";
  return lines + "Paddock's tools will start nothing, because they cannot get " + host_name +
         "'s verdict here.\nTo do without its rules, add --unguarded to the server's arguments.\n";
}

Result<std::string> set_up(const setup::Host& host, const setup::Request& request, bool dry_run) {
  const auto plan = host.plan(request);
  if (!plan) return fail(plan.error());
  if (const auto done = dry_run ? Result<void>() : setup::carry_out(*plan); !done) return fail(done.error());
  const std::string changes = changes_in_words(*plan, dry_run);
  if (request.goal == setup::Goal::connect) return changes + coverage_in_words(host, *plan);
  return plan->changes_nothing() ? changes
                                 : changes + "\nRestart " + std::string(host.name) + " if it is running.\n";
}

}  // namespace

int execute(const Setup& options) {
  const auto request =
      setup::Request::make(options.remove ? setup::Goal::remove : setup::Goal::connect, options.invoked_as);
  if (!request) return give_up(request.error());
  if (!os::leave_sudo(request->home)) return give_up(os::cannot("become the user who ran sudo").value());
  // Runs take turns. Where the file system has no locks, each still refuses a file that has changed
  // meanwhile.
  const os::Handle turn = os::lock_folder(request->home, std::chrono::minutes(2));

  std::vector<setup::Host> chosen(setup::hosts.begin(), setup::hosts.end());
  std::erase_if(chosen, [&](const setup::Host& host) {
    return options.agent ? host.kind != options.agent
                         : !host.is_installed() && !(options.remove && host.is_set_up(*request));
  });
  if (chosen.empty())
    return give_up(
        {ErrorCode::refused,
         "none of claude, codex, gemini and opencode is in PATH. Name yours, as in 'paddock setup gemini'"});
  int status = 0;
  for (const setup::Host& host : chosen) {
    if (!options.agent)
      os::console::write((&host == chosen.data() ? "== " : "\n== ") + std::string(host.name) + "\n");
    const auto said = set_up(host, *request, options.dry_run);
    if (said) os::console::write(*said);
    if (!said) status = give_up(said.error());
  }
  return status;
}

}  // namespace paddock::cli
