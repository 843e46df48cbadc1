#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <sstream>

#include "base/limits.hpp"
#include "cli/commands.hpp"
#include "os/host/console.hpp"
#include "os/process/process.hpp"
#include "text/path.hpp"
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
    if (!value)
      throw CLI::ValidationError(text::replace_all(flag, ",", " or "),
                                 "'" + text::one_line(words) + "' is not " + expects);
    target = *value;  // NOLINT(bugprone-optional-value-conversion): only some targets are optional.
  };
  command.add_option_function<std::string>(flag, store, help)->type_name(kind);
}

template <class Target>
void add_duration(CLI::App& command, const std::string& flag, Target& target, const std::string& help) {
  add(command, flag, "DURATION", target, text::parse_duration,
      "a duration such as 500ms, 1.5s, 2m, 1h or inf", help);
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
  add_duration(command, "--grace,--kill-after", flags.grace,
               "Time between asking and killing (" + std::to_string(flags.grace.count() / 1000) + "s)");
  add(command, "--containment", "NAME", flags.containment, read_containment, names, names + " (auto)");
  add(command, "--memory", "SIZE", flags.memory_bytes, text::parse_size, "a size such as 512M or 2G",
      "Stop a range that uses more memory than this");
  add_count(command, "--max-processes", flags.max_processes, "Most processes and threads in a range");
  command.add_flag("--quiet", flags.quiet, "Print errors only");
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
  command.add_flag("--preserve-status", run.preserve_status,
                   "End as the program did, even after a timeout or a signal");
  add(command, "--signal", "NAME", run.stop_signal, parse_signal,
      "a signal of this system, such as INT or HUP", "What a stop asks with (TERM)");
  add_range_flags(command, run.range);
}

void add_spare(CLI::App& command, Sparing& rules) {
  const auto spare = [&rules](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (name.empty()) throw CLI::ValidationError("--spare", "it needs the name of a program, or none");
      containment::spare_also(rules, name);
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--spare", spare,
          "Leave this program running too; none: not even your own windows, tmux and key agents")
      ->type_name("NAME")
      ->allow_extra_args(false);
}

void declare_wrap(CLI::App& command, Wrap& wrap) {
  wrap.range.grace = agents_grace;
  declare_run(command, wrap);
  command.add_flag("--outlive-parent", wrap.outlive_parent,
                   "Go on when the process that started this has ended");
  command.add_flag("--mcp-server", wrap.mcp_server,
                   "When that has ended, give the program a second to end too");
  wrap.spare = containment::with_persons_names({.personal = true, .installers = true});
  add_spare(command, wrap.spare);
}

void add_server_flags(CLI::App& command, ServerFlags& server, const std::string& usual_wait) {
  command.add_option("--owner", server.owner, "The owner of calls that name none")->type_name("NAME");
  command.add_option("--shell", server.shell, "The shell for commands (bash)")->type_name("PROGRAM");
  add_count(command, "--max-jobs", server.max_jobs, "Jobs in progress for each owner (10)");
  add_duration(command, "--max-wait", server.max_wait, "The longest that a call waits (" + usual_wait + ")");
  add(command, "--log-size", "SIZE", server.log_size, text::parse_size, "a size such as 64M, or 0",
      "Most of a job's output to keep in a file; 0 for none (64M)");
  command.add_flag("--login", server.login, "Give commands the environment of your login shell");
  command.add_flag("--no-control", server.no_control,
                   "Stay out of sight of ps, follow, attach, wait, stop and archive");
  add_spare(command, server.spare);
  add_range_flags(command, server.range);
}

void declare_mcp(CLI::App& command, Mcp& mcp) {
  mcp.range.grace = agents_grace;
  command.add_flag("--structured", mcp.structured, "Add structuredContent to replies");
  command.add_flag("--no-notifications", mcp.no_notifications, "Never tell the host of its jobs unasked");
  command.add_flag("--unguarded", mcp.unguarded, "Run commands without the host's rules and sandbox");
  command.add_flag("--watch-gemini", mcp.watch_gemini,
                   "Also stop what Gemini CLI itself leaves running; for setup");
  add_server_flags(command, mcp, "50s");
}

void declare_serve(CLI::App& command, Serve& serve) {
  serve.max_wait = std::chrono::hours(24);  // No host is there to give up on a call.
  add_server_flags(command, serve, "24h");
}

template <class Options>
void declare_json(CLI::App& command, Options& options) {
  command.add_flag("--json", options.json, "Print JSON");
}

void declare_doctor(CLI::App& command, Doctor& doctor) {
  declare_json(command, doctor);
  command.add_flag("--self-test", doctor.self_test, "Try to escape from each, and show what survived");
  command.add_option("--self-test-role", doctor.role)->group("");
}

void declare_ps(CLI::App& command, Ps& ps) {
  declare_json(command, ps);
  command.add_flag("--all,-a", ps.all, "Show finished work too");
  command.add_flag("--watch", ps.watch, "Show it anew each second, until Ctrl-C");
  command.add_flag("--tree", ps.tree, "Show the processes of each");
  command.add_flag("--orphans", ps.orphans, "Show what agents have left running without Paddock");
}

void add_server(CLI::App& command, std::optional<std::int64_t>& server) {
  add(
      command, "--server", "PID", server,
      [](const std::string& words) { return text::to_number<std::int64_t>(words); }, "a process id",
      "Which server, if several have that id");
}

template <class Options>
void declare_target(CLI::App& command, Options& options) {
  command.add_option("id", options.target.id, "As ps shows it, or a label, or :PORT")
      ->required()
      ->type_name("");
  add_server(command, options.target.server);
}

void declare_stop(CLI::App& command, Stop& stop) {
  command.add_option("what", stop.words, "Ids, pids, labels, or :PORT for what listens there")->type_name("");
  command.add_flag("--all", stop.all, "All that is in progress");
  command.callback([&stop] {
    if (stop.all && !stop.words.empty())
      throw CLI::ValidationError("give --all or what to stop, and not both");
  });
  add_server(command, stop.server);
}

void declare_attach(CLI::App& command, Attach& attach) {
  declare_target(command, attach);
  command.add_flag("--read-only", attach.read_only, "Watch, and send no keys");
}

void declare_archive(CLI::App& command, Archive& archive) {
  command.add_option("owner", archive.owner, "As ps shows it, or the start of that")
      ->required()
      ->type_name("");
}

template <class Target>
CLI::Option* add_agent(CLI::App& command, Target& target) {
  const std::string words = "claude, codex, gemini or opencode";
  add(command, "host", "", target, agent::kind_called, words, words);
  return command.get_option("host");
}

void declare_setup(CLI::App& command, Setup& setup) {
  add_agent(command, setup.agent)->description("claude, codex, gemini or opencode (all that are installed)");
  command.add_flag("--dry-run", setup.dry_run, "Say what would change, and change nothing");
  command.add_flag("--remove", setup.remove, "Take out what setup added");
}

void declare_hook(CLI::App& command, Hook& hook) { add_agent(command, hook.agent)->required(); }

void declare_shell(CLI::App& command, Shell& shell) {
  add_agent(command, shell.agent)->required();
  command.add_option("shell", shell.argv, "After --, the shell and its arguments")->required()->type_name("");
}

struct Subcommand {
  std::string_view word;
  const char* summary;
  const char* example;
  void (*choose)(CLI::App&, Invocation&);
};

template <class Options, void (*declare)(CLI::App&, Options&)>
void choose(CLI::App& command, Invocation& chosen) {
  declare(command, chosen.emplace<Options>());
}

constexpr std::array<Subcommand, 16> subcommands{{
    {"wrap", "Run an agent or a server, so that nothing that it starts outlives it", "wrap -- aider",
     choose<Wrap, declare_wrap>},
    {"run", "Run a program, and return when all that it started is gone", "run --timeout 10m -- make -j8",
     choose<Run, declare_run>},
    {"mcp", "Serve an agent over MCP, on standard input and output", "mcp --max-jobs 20",
     choose<Mcp, declare_mcp>},
    {"serve", "Serve an app, such as one that uses the Node or Python package", "serve --grace 1s",
     choose<Serve, declare_serve>},
    {"doctor", "Try each containment, and say what would fix those that fail", "doctor",
     choose<Doctor, declare_doctor>},
    {"ps", "Show what your agents are running", "ps --watch", choose<Ps, declare_ps>},
    {"follow", "Stream a job's output until it settles, consuming nothing", "follow bash-1",
     choose<Follow, declare_target>},
    {"attach", "Watch a terminal and type into it; Ctrl-] detaches", "attach term-1",
     choose<Attach, declare_attach>},
    {"stop", "Stop jobs, terminals or single processes", "stop bash-1 :5173", choose<Stop, declare_stop>},
    {"keep", "Take a job over, so that it outlives its agent", "keep bash-1", choose<Keep, declare_target>},
    {"history", "Show what Paddock has stopped, spared or had to kill", "history",
     choose<History, declare_json>},
    {"wait", "Wait for a job, show its last lines, and exit as it did", "wait bash-1",
     choose<Wait, declare_target>},
    {"archive", "Stop all that one chat has in progress", "archive chat-42",
     choose<Archive, declare_archive>},
    {"setup", "Connect your agents to Paddock", "setup", choose<Setup, declare_setup>},
    {"hook", "What setup has an agent run at its events", "hook claude", choose<Hook, declare_hook>},
    {"shell", "What setup puts under an agent's built-in shell", "shell codex -- bash -c make",
     choose<Shell, declare_shell>},
}};

CLI::App& add_subcommand(CLI::App& app, const Subcommand& subcommand) {
  return *app.add_subcommand(std::string(subcommand.word), subcommand.summary)
              ->footer("Example:\n  paddock " + std::string(subcommand.example));
}

/// Moves the program of `run` or `wrap`, and its arguments, out of the parser's sight, which would read
/// meanings into them.
std::vector<std::string> take_program(const CLI::App& command, std::vector<std::string>& arguments) {
  auto word = arguments.begin() + 2;
  while (word != arguments.end() && word->starts_with('-') && *word != "--") {
    const std::string name = word->substr(0, word->find('='));
    const CLI::Option* const option = command.get_option_no_throw(name);
    if (option == nullptr)
      throw CLI::ValidationError(arguments[1] + " has no option " + text::one_line(name));
    word += option->get_items_expected_min() > 0 && name == *word && word + 1 != arguments.end() ? 2 : 1;
  }
  std::vector<std::string> program(word != arguments.end() && *word == "--" ? word + 1 : word,
                                   arguments.end());
  arguments.erase(word, arguments.end());
  return program;
}

/// The number of letters to add, drop, change or swap.
std::size_t distance(std::string_view one, std::string_view other) {
  std::vector steps(one.size() + 1, std::vector<std::size_t>(other.size() + 1));
  for (std::size_t i = 0; i <= one.size(); ++i) {
    for (std::size_t j = 0; j <= other.size(); ++j) {
      steps[i][j] = i == 0 || j == 0 ? i + j
                                     : std::min({steps[i - 1][j] + 1, steps[i][j - 1] + 1,
                                                 steps[i - 1][j - 1] + (one[i - 1] == other[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && one[i - 1] == other[j - 2] && one[i - 2] == other[j - 1])
        steps[i][j] = std::min(steps[i][j], steps[i - 2][j - 2] + 1);
    }
  }
  return steps.back().back();
}

/// The subcommand that was probably meant, or empty.
std::string_view nearest_to(std::string_view word) {
  constexpr auto other_tools_words =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"ls", "ps"},
                                                                    {"list", "ps"},
                                                                    {"status", "ps"},
                                                                    {"jobs", "ps"},
                                                                    {"kill", "stop"},
                                                                    {"log", "follow"},
                                                                    {"logs", "follow"},
                                                                    {"tail", "follow"},
                                                                    {"exec", "run"},
                                                                    {"install", "setup"},
                                                                    {"init", "setup"}});
  for (const auto& [theirs, ours] : other_tools_words) {
    if (word == theirs) return ours;
  }
  word = word.substr(0, 16);
  const auto how_far = [&](const Subcommand& each) {
    return word.size() > 2 && each.word.starts_with(word) ? 0 : distance(word, each.word);
  };
  const Subcommand& nearest = *std::ranges::min_element(subcommands, {}, how_far);
  return how_far(nearest) <= (word.size() > 4 ? 2U : 1U) ? nearest.word : "";
}

/// Setting a subcommand up takes time, so one that is named first is the only one, and has the only options.
void add_subcommands(CLI::App& app, std::vector<std::string>& arguments, Invocation& chosen) {
  const auto* const named =
      std::ranges::find(subcommands, arguments.size() > 1 ? arguments[1] : "", &Subcommand::word);
  if (named == subcommands.end()) {
    if (arguments.size() > 1 && !arguments[1].starts_with('-')) {
      const std::string meant(nearest_to(arguments[1]));
      throw CLI::ValidationError("there is no command '" + text::one_line(arguments[1]) + "'" +
                                 (meant.empty() ? "" : "; you may mean 'paddock " + meant + "'"));
    }
    for (const Subcommand& each : subcommands) {
      CLI::App& command = add_subcommand(app, each);
      command.preparse_callback([&](std::size_t /*words_left*/) { each.choose(command, chosen); });
    }
    return;
  }
  CLI::App& command = add_subcommand(app, *named);
  named->choose(command, chosen);
  if (auto* run = std::get_if<Run>(&chosen)) run->argv = take_program(command, arguments);
  if (auto* wrap = std::get_if<Wrap>(&chosen)) wrap->argv = take_program(command, arguments);
}

}  // namespace

Invocation parse(std::vector<std::string> arguments) {
  // Without options the parser is not needed, and setting it up takes a twentieth of `paddock run -- true`.
  if (arguments.size() > 2 && arguments[1] == "run" && arguments[2] == "--") {
    Run run;
    run.argv.assign(arguments.begin() + 3, arguments.end());
    return run;
  }
  if (arguments.size() > 4 && arguments[1] == "shell" && arguments[3] == "--") {
    if (const auto kind = agent::kind_called(arguments[2]))
      return Shell{*kind, {arguments.begin() + 4, arguments.end()}};
  }
  if (arguments.size() > 1 && arguments[1] == "app") return ForApp{{arguments.begin() + 2, arguments.end()}};
  if (arguments.size() > 1 && arguments[1] == "help") {
    arguments.erase(arguments.begin() + 1);
    arguments.resize(std::min<std::size_t>(arguments.size(), 2));
    arguments.emplace_back("--help");
  }
  CLI::App app("Paddock runs commands, background jobs and terminals, and can stop all that they started.",
               "paddock");
  app.set_version_flag("--version", "paddock " PADDOCK_VERSION);
  app.require_subcommand(0, 1);
  Invocation chosen;
  app.footer("Example:\n  paddock run --timeout 10m -- make -j8\n\n'paddock COMMAND --help' tells more.");

  try {
    add_subcommands(app, arguments, chosen);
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
  if (auto* setup = std::get_if<Setup>(&chosen)) setup->invoked_as = arguments.front();
  if (auto* doctor = std::get_if<Doctor>(&chosen)) doctor->invoked_as = arguments.front();
  return chosen;
}

}  // namespace paddock::cli
