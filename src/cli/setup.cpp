#include <algorithm>

#include "cli/commands.hpp"
#include "os/host/console.hpp"
#include "setup/host_command.hpp"
#include "setup/hosts.hpp"
#include "text/path.hpp"
#include "text/utf8.hpp"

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
  const std::string held = plan.holds_shell ? "Paddock's tools and the built-in shell" : "Paddock's tools";
  const std::string loose(plan.holds_shell ? host.loose : "the built-in shell, other MCP servers and hooks");
  std::string lines = "\nOnce " + host_name + " is restarted:\n";
  lines += "  Contained: what " + held + " start.\n";
  lines += "  Not contained: " + loose + ".\n";
  lines += "  To contain it all, start it as: paddock wrap -- " + std::string(host.wrapped) + "\n\n";
  lines += "Setup approves none of Paddock's tools. Read their commands when " + host_name + " asks:\n";
  return lines + "they do not pass through " + std::string(host.bypassed) + ".\n";
}

}  // namespace

int execute(const Setup& options) {
  const auto host = std::ranges::find(setup::hosts, options.host, &setup::Host::word);
  if (host == setup::hosts.end()) {
    say("'" + text::one_line(options.host) + "' is not claude, codex, gemini or opencode");
    return own_failure;
  }
  const auto goal = options.remove ? setup::Goal::remove : setup::Goal::connect;
  const auto plan = setup::Request::make(goal).and_then(host->plan);
  if (!plan) return give_up(plan.error());
  if (!options.dry_run) {
    if (const auto done = setup::carry_out(*plan); !done) return give_up(done.error());
  }
  os::console::write(changes_in_words(*plan, options.dry_run));
  if (goal == setup::Goal::connect) os::console::write(coverage_in_words(*host, *plan));
  return 0;
}

}  // namespace paddock::cli
