#include <CLI/CLI.hpp>
#include <sstream>

#include "cli/commands.hpp"
#include "os/host/console.hpp"
#include "text/quantity.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::cli {
namespace {

/// An option whose value `read` understands, or else refuses with what it `expects`.
template <class Target, class Read>
void add(CLI::App& command, const std::string& flag, const std::string& kind, Target& target, Read read,
         const std::string& expects, const std::string& help) {
  const auto store = [=, &target](const std::string& words) {
    const auto value = read(words);
    if (!value) throw CLI::ValidationError(flag, "'" + text::one_line(words) + "' is not " + expects);
    target = *value;  // NOLINT(bugprone-optional-value-conversion): only some targets are optional.
  };
  command.add_option_function<std::string>(flag, store, help)->type_name(kind);
}

template <class Target>
void add_duration(CLI::App& command, const std::string& flag, Target& target, const std::string& help) {
  add(command, flag, "DURATION", target, text::parse_duration, "a duration such as 500ms, 1.5s, 2m or 1h",
      help);
}

template <class Target>
void add_count(CLI::App& command, const std::string& flag, Target& target, const std::string& help) {
  const auto positive = [](const std::string& words) {
    const auto count = text::to_number<std::uint32_t>(words);
    return count == 0U ? std::nullopt : count;
  };
  add(command, flag, "N", target, positive, "a whole number above 0", help);
}

std::optional<std::optional<Containment>> read_containment(const std::string& words) {
  if (words == "auto") return std::make_optional(std::optional<Containment>());
  for (const auto kind : {Containment::systemd_scope, Containment::cgroup, Containment::job_object,
                          Containment::subreaper, Containment::process_group}) {
    if (words == name(kind)) return kind;
  }
  return std::nullopt;
}

void add_range_flags(CLI::App& command, RangeFlags& flags) {
  const std::string names = "auto, systemd-scope, cgroup, job-object, subreaper or process-group";
  add_duration(command, "--grace", flags.grace, "Time between asking and killing (3s)");
  add(command, "--containment", "NAME", flags.containment, read_containment, names, names + " (auto)");
  add(command, "--memory", "SIZE", flags.memory_bytes, text::parse_size, "a size such as 512M or 2G",
      "Stop a range that uses more memory than this");
  add_count(command, "--max-processes", flags.max_processes, "Most processes and threads in a range");
  command.add_flag("--quiet", flags.quiet, "Print errors only");
}

/// Adds a subcommand whose options become the invocation if it is chosen. Only then are they declared, which
/// spares `paddock run` the cost of all the others'.
template <class Options>
void add_command(CLI::App& app, Invocation& chosen, const std::string& word, const std::string& summary,
                 const std::string& example, void (*declare)(CLI::App&, Options&)) {
  CLI::App* command = app.add_subcommand(word, summary)->footer("Example:\n  " + example);
  command->preparse_callback(
      [=, &chosen](std::size_t /*words_left*/) { declare(*command, chosen.emplace<Options>()); });
}

/// Moves `run`'s program and its arguments out of the parser's sight, which would read meanings into them.
std::vector<std::string> take_program(std::vector<std::string>& arguments) {
  if (arguments.size() < 2 || arguments[1] != "run") return {};
  auto word = arguments.begin() + 2;
  while (word != arguments.end() && word->starts_with('-') && *word != "--") {
    const bool takes_value =
        word->starts_with("--") && !text::contains(*word, "=") && *word != "--quiet" && *word != "--help";
    word += takes_value && word + 1 != arguments.end() ? 2 : 1;
  }
  std::vector<std::string> program(word != arguments.end() && *word == "--" ? word + 1 : word,
                                   arguments.end());
  arguments.erase(word, arguments.end());
  return program;
}

void declare_run(CLI::App& command, Run& run) {
  command.add_option("program", "After --, the program and its arguments")->type_name("");
  add_duration(command, "--timeout", run.timeout, "Stop the range after this long, and exit with 124");
  const auto waits = [](const std::string& word) {
    return word == "wait" || word == "stop" ? std::optional(word == "wait") : std::nullopt;
  };
  add(command, "--leftovers", "stop|wait", run.wait_for_leftovers, waits, "stop or wait",
      "What to do with what outlives the program (stop)");
  command.add_option("--report", run.report, "Write the outcome there, as JSON")->type_name("FILE");
  add_range_flags(command, run.range);
}

void declare_mcp(CLI::App& command, Mcp& mcp) {
  command.add_flag("--structured", mcp.structured, "Add structuredContent to replies");
  command.add_option("--owner", mcp.owner, "The owner of calls that name none")->type_name("NAME");
  command.add_option("--shell", mcp.shell, "The shell for commands (bash)")->type_name("PROGRAM");
  add_count(command, "--max-jobs", mcp.max_jobs, "Jobs in progress for each owner (10)");
  add_duration(command, "--max-wait", mcp.max_wait, "The longest that a call waits (50s)");
  command.add_flag("--no-control", mcp.no_control,
                   "Stay out of sight of ps, follow, attach, stop and archive");
  command.add_flag("--no-notifications", mcp.no_notifications, "Never tell the host of its jobs unasked");
  add_range_flags(command, mcp.range);
}

template <class Options>
void declare_json(CLI::App& command, Options& options) {
  command.add_flag("--json", options.json, "Print JSON");
}

template <class Options>
void declare_target(CLI::App& command, Options& options) {
  command.add_option("id", options.target.id, "As ps shows it")->required()->type_name("");
  add(
      command, "--server", "PID", options.target.server,
      [](const std::string& words) { return text::to_number<std::int64_t>(words); }, "a process id",
      "Which server, if several have that id");
}

void declare_attach(CLI::App& command, Attach& attach) {
  declare_target(command, attach);
  command.add_flag("--read-only", attach.read_only, "Watch, and send no keys");
}

void declare_archive(CLI::App& command, Archive& archive) {
  command.add_option("owner", archive.owner, "As ps shows it")->required()->type_name("");
}

void declare_setup(CLI::App& command, Setup& setup) {
  command.add_option("host", setup.host, "claude, codex, gemini or opencode")->required()->type_name("");
  command.add_flag("--dry-run", setup.dry_run, "Say what would change, and change nothing");
  command.add_flag("--remove", setup.remove, "Take out what setup added");
}

void add_commands(CLI::App& app, Invocation& chosen) {
  add_command(app, chosen, "run", "Run a program, and return when all that it started is gone",
              "paddock run --timeout 10m -- make -j8", declare_run);
  add_command(app, chosen, "mcp", "Serve an agent over MCP, on standard input and output",
              "paddock mcp --max-jobs 20", declare_mcp);
  add_command(app, chosen, "doctor", "Try each containment, and say what would fix those that fail",
              "paddock doctor", declare_json<Doctor>);
  add_command(app, chosen, "ps", "List the jobs and terminals of your servers", "paddock ps",
              declare_json<Ps>);
  add_command(app, chosen, "follow", "Stream a job's output until it settles, consuming nothing",
              "paddock follow bash-1", declare_target<Follow>);
  add_command(app, chosen, "attach", "Watch a terminal and type into it; Ctrl-] detaches",
              "paddock attach term-1", declare_attach);
  add_command(app, chosen, "stop", "Stop a job, or close a terminal", "paddock stop bash-1",
              declare_target<Stop>);
  add_command(app, chosen, "archive", "Stop all that one chat has in progress", "paddock archive chat-42",
              declare_archive);
  add_command(app, chosen, "setup", "Connect an agent to Paddock", "paddock setup claude", declare_setup);
}

}  // namespace

Invocation parse(std::vector<std::string> arguments) {
  CLI::App app("Paddock runs commands, background jobs and terminals, and can stop all that they started.",
               "paddock");
  app.set_version_flag("--version", "paddock " PADDOCK_VERSION);
  app.require_subcommand(0, 1);
  Invocation chosen;
  std::vector<std::string> program = take_program(arguments);
  add_commands(app, chosen);
  app.footer("Example:\n  paddock run --timeout 10m -- make -j8\n\n'paddock COMMAND --help' tells more.");

  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend() - (arguments.empty() ? 0 : 1)));
    if (app.get_subcommands().empty()) {
      os::console::write_error(app.help());
      return Exit{own_failure};
    }
  } catch (const CLI::Success& request) {
    std::ostringstream help;
    app.exit(request, help, help);
    os::console::write(help.str());
    return Exit{};
  } catch (const CLI::ParseError& error) {
    say(error.what() + std::string(". See 'paddock --help'."));
    return Exit{own_failure};
  }
  if (auto* run = std::get_if<Run>(&chosen)) run->argv = std::move(program);
  return chosen;
}

}  // namespace paddock::cli
