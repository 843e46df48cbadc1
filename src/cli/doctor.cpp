#include <paddock/runtime.hpp>

#include "base/failure.hpp"
#include "cli/commands.hpp"
#include "cli/self_test.hpp"
#include "cli/self_test_roles.hpp"
#include "containment/probe.hpp"
#include "json/json.hpp"
#include "os/host/console.hpp"
#include "os/host/host.hpp"
#include "setup/host_command.hpp"
#include "setup/hosts.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::cli {
namespace {

using json::Json;

std::string remedy_for(Containment kind) {
  switch (kind) {
    case Containment::systemd_scope:
      return "On a machine with systemd, log in by a way that starts your user manager (ssh, a console or a "
             "desktop, not su; it takes libpam-systemd), or run 'sudo loginctl enable-linger $USER'. If it "
             "runs "
             "already, see 'systemctl --user status'. A container has none, and needs only cgroup.";
    case Containment::cgroup:
      return "Give Paddock a cgroup v2 subtree of its own: Delegate=yes in its systemd service, or in a "
             "container a writable /sys/fs/cgroup (Podman: --systemd=always). Not needed where systemd-scope "
             "works.";
    case Containment::job_object: return "Start Paddock outside any job that forbids nested jobs.";
    case Containment::subreaper: return "Allow prctl(PR_SET_CHILD_SUBREAPER) in the system call filter.";
    case Containment::process_group: break;
  }
  return "This needs nothing of the machine but room for a process: see the cause.";
}

std::string remedy_for_caps() {
  const auto kinds = containment::preference();
  if (kinds.front() == Containment::job_object)
    return "Caps need the job objects of Windows itself, which Wine lacks.";
  if (kinds.front() != Containment::systemd_scope) return "Paddock cannot enforce caps on this system.";
  return "Caps need the controller on cgroup v2 (boot with systemd.unified_cgroup_hierarchy=1), and "
         "systemd-scope, "
         "with 'Delegate=memory pids' in user@.service.";
}

/// Runs this very program in a range, to its end.
Result<Containment> try_range(std::optional<Containment> kind, Command command = {}) {
  Runtime runtime({.containment = kind});
  command.argv = {text::from_path(os::own_program()), "--version"};
  auto range = runtime.start(command);
  if (!range) return fail(range.error());
  const Status status = range->wait({.timeout = std::chrono::seconds(10)});
  if (status.confirmed_empty && status.exit_code == 0) return *status.containment;
  return fail(ErrorCode::system, "a trial command did not end well: " + std::string(name(status.state)) +
                                     " " + status.reason + " " + status.detail);
}

Json finding(std::string_view subject, const Result<Containment>& trial, const std::string& remedy) {
  Json found{{"name", subject}, {"works", trial.has_value()}};
  if (trial) return found;
  found["why"] = trial.error().message;
  switch (trial.error().code) {
    case ErrorCode::keeper_missing: found["remedy"] = "Install paddock-keeper beside paddock."; break;
    case ErrorCode::system:
      found["remedy"] =
          "The containment itself is not at fault. Look for a limit on processes or descriptors, or "
          "a sandbox that refuses the call named above, or socketpair, sendmsg or recvmsg.";
      break;
    default: found["remedy"] = remedy;
  }
  return found;
}

/// Compares the host's settings with what setup would write now.
Json check_setup(const setup::Host& host, const setup::Request& request) {
  Json found{{"name", agent::word(host.kind)}, {"state", "not set up"}};
  const std::string remedy = "Run 'paddock setup " + std::string(agent::word(host.kind)) + "'.";
  const auto plan = host.is_set_up(request) ? std::optional(host.plan(request)) : std::nullopt;
  if (plan && !*plan) {
    found.update({{"state", "cannot be checked"}, {"why", plan->error().message}});
    return found;
  }
  if (plan && (*plan)->changes_nothing()) {
    std::vector<std::string> contained = (*plan)->contained;
    contained.insert(contained.begin(), "Paddock's tools");
    found.update({{"state", "set up"}, {"contained", contained}, {"not_contained", (*plan)->loose}});
    return found;
  }
  if (plan) {
    std::vector<std::string> edits;
    for (const setup::FileChange& change : (*plan)->files)
      edits.insert(edits.end(), change.summary.begin(), change.summary.end());
    for (const Command& command : (*plan)->commands)
      edits.push_back("run " + setup::shell_line(command.argv));
    found.update({{"state", "out of date"}, {"why", "Setup would " + text::join(edits, "; ") + "."}});
  }
  found["remedy"] = remedy;
  return found;
}

std::string wrapped(const std::string& lead, const std::string& words) {
  constexpr std::size_t width = 78;
  std::string lines;
  std::string line = lead;
  for (const auto word : text::split(words, ' ')) {
    if (line.size() + word.size() > width && line.size() > lead.size()) {
      lines += std::exchange(line, std::string(lead.size(), ' ')) + "\n";
    }
    line.append(" ").append(word);
  }
  return lines + line + "\n";
}

std::string verdict(const Json& report) {
  if (!report.contains("containment")) return "No command can be run.\n";
  const std::string chosen = report["containment"];
  const std::string line = "Commands get " + chosen + ". ";
  if (chosen == name(Containment::process_group))
    return line + "A daemon that sheds every trace can leave it unseen.\n";
  if (chosen != name(Containment::subreaper)) return line + "Nothing needs fixing for that.\n";
  return line + "It catches every escape, but cannot kill a process that\nhas become another user.\n";
}

std::string in_words(const Json& report) {
  std::string lines = verdict(report);
  for (const char* part : {"containments", "caps"}) {
    lines += "\n";
    for (const Json& found : report[part]) {
      lines += found["name"].get<std::string>() + (found["works"] ? ": works\n" : ": does not work\n");
      if (!found["works"]) lines += wrapped("  why: ", found["why"]) + wrapped("  fix: ", found["remedy"]);
    }
  }
  for (const Json& host : report["hosts"]) {
    lines += "\n" + host["name"].get<std::string>() + ": " + host["state"].get<std::string>() + "\n";
    if (host.contains("why")) lines += wrapped("  why: ", host["why"]);
    if (host.contains("remedy")) lines += wrapped("  fix: ", host["remedy"]);
    for (const auto& [key, lead] :
         {std::pair{"contained", "  contained:"}, {"not_contained", "  not contained:"}}) {
      const auto parts = host.value(key, std::vector<std::string>());
      if (!parts.empty()) lines += wrapped(lead, text::join(parts, "; "));
    }
  }
  return lines;
}

}  // namespace

int execute(const Doctor& options) {
  if (!options.role.empty()) return self_test::play(options.role);
  if (options.self_test) return self_test::run(options);
  Json report;
  for (const Containment kind : containment::preference()) {
    const auto trial = try_range(kind);
    report["containments"].push_back(finding(name(kind), trial, remedy_for(kind)));
    if (trial && !report.contains("containment")) report["containment"] = name(kind);
  }
  report["caps"] = {
      finding("--memory", try_range(std::nullopt, {.memory_bytes = std::uint64_t{1} << 30}),
              remedy_for_caps()),
      finding("--max-processes", try_range(std::nullopt, {.max_processes = 64}), remedy_for_caps())};
  report["hosts"] = Json::array();
  const auto request = setup::Request::make(setup::Goal::connect, options.invoked_as);
  for (const setup::Host& host : setup::hosts) {
    if (request && (host.is_installed() || host.is_set_up(*request)))
      report["hosts"].push_back(check_setup(host, *request));
  }
  os::console::write(options.json ? json::dump(report) + "\n" : in_words(report));
  return report.contains("containment") ? 0 : request_failed;
}

}  // namespace paddock::cli
