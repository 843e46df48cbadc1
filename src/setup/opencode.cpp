#include <algorithm>

#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "setup/entries.hpp"
#include "setup/hosts.hpp"
#include "setup/scripts.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::setup {
namespace {

/// Version 1 had opencode ask before each of our tools. The second star tells this from a rule of the
/// person's.
constexpr const char* asking_rule = "paddock_**";

/// The files that opencode merges, each over those before it. There is at least one.
using Layers = std::vector<Settings>;

Result<Layers> open_layers(const std::filesystem::path& folder) {
  const auto open = [&](const char* name) {
    return Settings::open(folder / name, Dialect::comments_and_trailing_commas, {{.path = {"mcp"}}});
  };
  Layers layers;
  for (const char* name : {"config.json", "opencode.json", "opencode.jsonc"}) {
    auto settings = open(name);
    if (!settings) return fail(settings.error());
    const Json rules = settings->document.get({"permission"});
    if (settings->document.has({"permission"}) && !rules.is_object() && !rules.is_string()) {
      return fail(ErrorCode::invalid_argument, "cannot parse " + text::from_path(settings->file) +
                                                   ": 'permission' is not an object. Nothing was changed.");
    }
    if (settings->before) layers.push_back(std::move(*settings));
  }
  if (!layers.empty()) return layers;
  return open("opencode.json").map([](const Settings& fresh) { return Layers{fresh}; });
}

/// The file whose value counts, or else the one in which a new value would.
Settings& holder_of(Layers& layers, const Path& path) {
  const auto holder = std::find_if(layers.rbegin(), layers.rend(),
                                   [&](const Settings& layer) { return layer.document.has(path); });
  return holder != layers.rend() ? *holder : layers.back();
}

void edit_opencode_server(const Request& request, Layers& layers, Plan& plan) {
  const Path path = Path{"mcp"} / "paddock";
  Settings& settings = holder_of(layers, path);
  const Json present = settings.document.get(path);
  const Json program = settings.document.get(path / "command" / "0");
  Json arguments = field(present, "command");
  if (arguments.is_array() && !arguments.empty()) arguments.erase(0);
  const bool ours = present.size() == 2 && is_our_server(program, arguments);
  const Step step = step_for_server(
      request, {.exists = !present.is_null(), .command = ours ? field(present, "command") : Json()}, plan);
  const Json entry{{"type", "local"}, {"command", request.with_server()}};
  edit_server(settings, step, {path, entry});
}

void remove_asking_rule(Layers& layers) {
  const Path rule = Path{"permission"} / asking_rule;
  for (Settings& layer : layers) {
    if (layer.document.get(rule) != "ask") continue;
    layer.document.erase(rule);
    layer.summary.emplace_back("remove the rule to ask before Paddock's tools");
  }
}

/// For fish and nu, opencode's tool falls back to bash. Any other shell reads no start-up file of ours.
bool has_known_shell(Layers& layers) {
  const Json chosen = holder_of(layers, {"shell"}).document.get({"shell"});
  const std::string shell =
      chosen.is_string() ? chosen.get<std::string>() : os::variable("SHELL").value_or("bash");
  const std::filesystem::path name = text::to_path(shell).filename();
  return name == "bash" || name == "zsh" || name == "fish" || name == "nu";
}

}  // namespace

std::filesystem::path opencode_folder(const Request& request) {
  return folder_from("XDG_CONFIG_HOME", request.home / ".config") / "opencode";
}

Result<Plan> plan_opencode(const Request& request) {
  if (const auto fit = request.check_path("opencode", {"{env:", "{file:"}); !fit) return fail(fit.error());
  const std::filesystem::path folder = opencode_folder(request);
  auto layers = open_layers(folder);
  if (!layers) return fail(layers.error());

  Plan plan;
  edit_opencode_server(request, *layers, plan);
  for (Settings& layer : *layers) remove_first_shell(layer, {"shell"});
  const Path server = Path{"mcp"} / "paddock";
  // A server of the person's own may be an unguarded one.
  const Json command = holder_of(*layers, server).document.get(server / "command");
  const bool is_guarded = request.goal == Goal::connect && !text::contains(command.dump(), "--unguarded");
  if (command.is_null() || is_guarded) remove_asking_rule(*layers);
  for (const Settings& layer : *layers) layer.add_to(plan);

  const auto starts_up = plan_start_up_files(request, agent::Kind::opencode, folder / "paddock", {}, plan);
  if (!starts_up) return fail(starts_up.error());
  const Variables start_up = *starts_up ? start_up_variables(folder / "paddock") : Variables();
  return plan_scripts(request.goal, opencode_plugin(request, folder, start_up), "the plugin", plan)
      .map([&](bool has_plugin) {
        plan.can_judge = has_plugin;
        plan.covers(has_plugin && *starts_up && has_known_shell(*layers), "the built-in shell");
        plan.covers(has_plugin && request.is_posix, "other MCP servers");
        plan.covers(false, "language servers and formatters");
        return plan;
      });
}

}  // namespace paddock::setup
