#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "setup/entries.hpp"
#include "setup/host_command.hpp"
#include "setup/hosts.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::setup {
namespace {

constexpr std::string_view codex_hook_words = " hook codex";

/// Empty where Codex's shell is not known to read POSIX quotes, and the path would need some.
std::string codex_hook_line(const Request& request) {
  const std::filesystem::path program = text::to_path(request.paddock);
  const std::u8string slashed = program.generic_u8string();
  const std::string word = shell_line({std::string(slashed.begin(), slashed.end())});
  return program.has_root_name() && word.starts_with('\'') ? "" : word + std::string(codex_hook_words);
}

std::vector<Hook> codex_hooks(const std::string& line) {
  const Json handler{{"type", "command"}, {"command", line}};
  return {{"PostToolUse", "mcp__paddock__run", handler}, {"SessionEnd", "", handler}};
}

bool is_codex_hook(const Json& handler) {
  const Json command = field(handler, "command");
  std::string word = command.is_string() ? command.get<std::string>() : "";
  if (!word.ends_with(codex_hook_words)) return false;
  word.resize(word.size() - codex_hook_words.size());
  const bool quoted = word.size() > 1 && word.starts_with('\'');
  const std::string path = quoted ? text::replace_all(word.substr(1, word.size() - 2), "'\\''", "'") : word;
  return names_program(path, "paddock") && shell_line({path}) == word;
}

/// Away from the present folder, whose project may have servers of its own.
Command codex_command(const std::filesystem::path& folder, std::vector<std::string> argv) {
  Command command{.argv = std::move(argv), .cwd = folder.root_path()};
  if (os::variable("CODEX_HOME")) command.env["CODEX_HOME"] = text::from_path(folder);
  return command;
}

Result<Found> find_codex_server(const Request& request, const std::filesystem::path& folder) {
  const auto config = load(folder / "config.toml");
  if (!config) return fail(config.error());
  // Codex is asked even if the server cannot be there, to learn whether it can parse the file.
  if (!*config || (request.goal == Goal::remove && !text::contains(**config, "paddock"))) return Found{};
  const auto answer = ask_host(codex_command(folder, {"codex", "mcp", "get", "paddock", "--json"}));
  if (!answer && text::contains(answer.error().message, "No MCP server named")) return Found{};
  if (!answer) return fail(answer.error());

  Json server = Json::parse(*answer, nullptr, false);
  if (!server.contains("transport")) return fail(ErrorCode::refused, "cannot understand 'codex mcp get'");
  // `codex mcp add` would drop the person's timeouts and tool lists, so those make the entry theirs.
  Json entry = server["transport"];
  if (server["enabled"] == true) server.erase("enabled");
  server.erase("transport");
  server.erase("name");
  entry.update(server);
  return find_server(entry);
}

}  // namespace

Result<Plan> plan_codex(const Request& request) {
  const std::filesystem::path folder = folder_from("CODEX_HOME", request.home / ".codex");
  const std::string line = codex_hook_line(request);
  const std::vector<Hook> hooks = codex_hooks(line);
  auto settings = Settings::open(folder / "hooks.json", Dialect::strict, places_of(hooks));
  if (!settings) return fail(settings.error());
  const auto server = find_codex_server(request, folder);
  if (!server) return fail(server.error());

  Plan plan;
  edit_hooks(line.empty() ? Goal::remove : request.goal, *settings, hooks, is_codex_hook);
  settings->add_to(plan);
  if (request.goal == Goal::connect && line.empty()) {
    plan.notes.emplace_back("Paddock's path would need quoting, so there are no hooks to wake the model.");
  } else if (request.goal == Goal::connect && !plan.files.empty()) {
    plan.notes.emplace_back("Codex will ask you to trust the hooks. Until you do, no job wakes the model.");
  }
  const Step step = step_for_server(request, *server, plan);
  if (step == Step::add || step == Step::update) {
    plan.commands.push_back(
        codex_command(folder, request.with_server({"codex", "mcp", "add", "paddock", "--"})));
  } else if (step == Step::remove) {
    plan.commands.push_back(codex_command(folder, {"codex", "mcp", "remove", "paddock"}));
  }
  return plan;
}

}  // namespace paddock::setup
