#include <algorithm>

#include "base/failure.hpp"
#include "setup/entries.hpp"
#include "setup/hosts.hpp"
#include "setup/opencode_plugin.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::setup {
namespace {

/// It matches what `paddock_*` does. The second star tells it from a rule of the person's.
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
  const Step step =
      step_for_server(request, {.exists = !present.is_null(), .program = ours ? program : Json()}, plan);
  const Json entry{{"type", "local"}, {"command", request.with_server()}};
  edit_server(request, settings, step, {path, path / "command" / "0", entry});
}

/// The last rule that matches wins. Ours goes right after the catch-all, or else before all others, so that
/// it overrides nothing but a general "allow".
void add_asking_rule(Layers& layers) {
  const Path rules{"permission"};
  Settings* holder = nullptr;
  Json general;
  for (Settings& layer : layers) {
    const Json present = layer.document.get(rules);
    if (present.contains(asking_rule)) return;
    const Json catch_all = present.is_string() ? present : field(present, "*");
    // A merge keeps each key where it first appeared.
    if (general.is_null() && (!catch_all.is_null() || (holder == nullptr && present.is_object())))
      holder = &layer;
    if (!catch_all.is_null()) general = catch_all;
  }
  if (general == "ask" || general == "deny") return;

  Settings& settings = holder != nullptr ? *holder : layers.back();
  Document& document = settings.document;
  if (document.get(rules).is_string()) document.set(rules, Json::object({{"*", document.get(rules)}}));
  if (document.has(rules)) {
    document.insert(rules / asking_rule, "ask", "*");
  } else {
    document.set(rules / asking_rule, "ask");
  }
  settings.summary.emplace_back("add a rule to ask before Paddock's tools");
}

void remove_asking_rule(Layers& layers) {
  const Path rule = Path{"permission"} / asking_rule;
  for (Settings& layer : layers) {
    if (layer.document.get(rule) != "ask") continue;
    layer.document.erase(rule);
    layer.summary.emplace_back("remove the rule to ask before Paddock's tools");
  }
}

Result<void> plan_plugin(const Request& request, const std::filesystem::path& file, Plan& plan) {
  const auto before = load(file);
  if (!before) return fail(before.error());
  if (*before && !(*before)->starts_with(plugin_mark)) {
    plan.notes.push_back(text::from_path(file) + " is your own, and is left as it is.");
    return {};
  }
  Content after;
  if (request.goal == Goal::connect) {
    after =
        std::string(plugin_mark) + text::replace_all(plugin_body, "@PADDOCK@", Json(request.paddock).dump());
  }
  const std::string verb = !after ? "remove" : (*before ? "update" : "add");
  if (after != *before)
    plan.files.push_back({file, *before, after, {verb + " the plugin that wakes the model"}});
  return {};
}

}  // namespace

Result<Plan> plan_opencode(const Request& request) {
  if (const auto fit = request.check_path("opencode", {"{env:", "{file:"}); !fit) return fail(fit.error());
  const std::filesystem::path folder = folder_from("XDG_CONFIG_HOME", request.home / ".config") / "opencode";
  auto layers = open_layers(folder);
  if (!layers) return fail(layers.error());

  Plan plan;
  edit_opencode_server(request, *layers, plan);
  edit_shell(request, holder_of(*layers, {"shell"}), {"shell"}, plan);
  if (request.goal == Goal::connect) {
    add_asking_rule(*layers);
  } else if (holder_of(*layers, Path{"mcp"} / "paddock").document.has(Path{"mcp"} / "paddock")) {
    plan.notes.emplace_back("So is any rule to ask before its tools, which opencode would else run unasked.");
  } else {
    remove_asking_rule(*layers);
  }
  for (const Settings& layer : *layers) layer.add_to(plan);
  return plan_plugin(request, folder / "plugins" / "paddock.js", plan).map([&] { return plan; });
}

}  // namespace paddock::setup
