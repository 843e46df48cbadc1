#include "setup/entries.hpp"

#include <algorithm>

#include "os/host/host.hpp"
#include "text/path.hpp"

namespace paddock::setup {
namespace {

Step step_for(Goal goal, const Found& found, const std::string& wanted) {
  if (!found.exists) return goal == Goal::connect ? Step::add : Step::none;
  if (found.program.is_null()) return Step::keep_theirs;
  if (goal == Goal::remove) return Step::remove;
  return found.program == wanted ? Step::none : Step::update;
}

void record(Settings& settings, Step step, const std::string& subject) {
  const char* const verb = step == Step::add ? "add " : (step == Step::update ? "update " : "remove ");
  settings.summary.push_back(verb + subject);
}

/// The last handler of ours among an event's groups.
std::optional<Path> find_handler(const Document& document, const Path& event,
                                 const std::function<bool(const Json&)>& is_ours) {
  std::optional<Path> found;
  const Json groups = document.get(event);
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const Json handlers = field(groups[group], "hooks");
    for (std::size_t index = 0; handlers.is_array() && index < handlers.size(); ++index) {
      if (is_ours(handlers[index])) found = event / std::to_string(group) / "hooks" / std::to_string(index);
    }
  }
  return found;
}

void erase_handler(Document& document, const Path& handler) {
  const Path group(handler.begin(), handler.end() - 2);
  document.erase(document.get(group / "hooks").size() == 1 ? group : handler);
}

}  // namespace

bool names_program(const Json& value, std::string_view name) {
  if (!value.is_string()) return false;
  const std::filesystem::path path = text::to_path(value.get<std::string>());
  return path.is_absolute() && text::from_path(path.filename()) == os::program_file(name);
}

bool is_our_server(const Json& program, const Json& arguments) {
  if (!names_program(program, "paddock")) return false;
  const auto has_shell = [&](const char* name) { return arguments == Json::array({"mcp", "--shell", name}); };
  const bool on_windows = text::to_path(program.get<std::string>()).has_root_name();
  return arguments == Json::array({"mcp"}) || (on_windows && std::ranges::any_of(windows_shells, has_shell));
}

Json field(const Json& object, const std::string& key) { return object.contains(key) ? object[key] : Json(); }

Found find_server(const Json& entry) {
  const auto members = entry.items();
  const bool plain = std::all_of(members.begin(), members.end(), [](const auto& member) {
    return member.key() == "type" || member.key() == "command" || member.key() == "args" ||
           member.value().empty();
  });
  const Json program = field(entry, "command");
  const bool ours = plain && is_our_server(program, field(entry, "args"));
  return {.exists = !entry.is_null(), .program = ours ? program : Json()};
}

Step step_for_server(const Request& request, const Found& found, Plan& plan) {
  const Step step = step_for(request.goal, found, request.paddock);
  if (step == Step::keep_theirs) {
    plan.notes.emplace_back("The MCP server called paddock has settings of your own, and is left as it is.");
  }
  return step;
}

void edit_server(const Request& request, Settings& settings, Step step, const ServerEntry& server) {
  switch (step) {
    case Step::none:
    case Step::keep_theirs: return;
    case Step::add: settings.document.set(server.path, server.value); break;
    case Step::update: settings.document.set(server.program, request.paddock); break;
    case Step::remove: settings.document.erase(server.path); break;
  }
  record(settings, step, "the MCP server");
}

void edit_shell(const Request& request, Settings& settings, const Path& path, Plan& plan) {
  const Json present = settings.document.get(path);
  const Found found{.exists = settings.document.has(path),
                    .program = names_program(present, "paddock-shell") ? present : Json()};
  // Without a shell to name, one that an earlier Paddock left must go: the host could run no command.
  const Step step = step_for(request.shell ? request.goal : Goal::remove, found, request.shell.value_or(""));
  if (step == Step::add || step == Step::update) settings.document.set(path, *request.shell);
  if (step == Step::remove) settings.document.erase(path);
  if (step != Step::none && step != Step::keep_theirs) record(settings, step, "the setting " + path.back());

  if (request.goal == Goal::remove) return;
  if (!request.shell) {
    plan.notes.emplace_back(
        "There is no paddock-shell beside paddock, so the built-in shell stays as it is.");
  } else if (step == Step::keep_theirs) {
    plan.notes.push_back(
        "Your own " + path.back() + ", " + present.dump() + " in " + text::from_path(settings.file) +
        ", is left as it is. To contain the built-in shell, take it out and run setup again.");
  } else {
    plan.holds_shell = true;
  }
}

std::vector<Place> places_of(const std::vector<Hook>& hooks) {
  std::vector<Place> places{{.path = {"hooks"}}};
  for (const Hook& hook : hooks) places.push_back({Path{"hooks"} / hook.event, Json::value_t::array});
  return places;
}

void edit_hooks(Goal goal, Settings& settings, const std::vector<Hook>& hooks,
                const std::function<bool(const Json&)>& is_ours) {
  Document& document = settings.document;
  for (const Hook& hook : hooks) {
    const Path event = Path{"hooks"} / hook.event;
    const std::string subject = "the " + hook.event + " hook";
    auto handler = find_handler(document, event, is_ours);
    if (goal == Goal::remove) {
      if (handler) record(settings, Step::remove, subject);
      for (; handler; handler = find_handler(document, event, is_ours)) erase_handler(document, *handler);
    } else if (!handler) {
      Json group = Json::object();
      if (!hook.matcher.empty()) group["matcher"] = hook.matcher;
      group["hooks"] = Json::array({hook.handler});
      document.append(event, group);
      record(settings, Step::add, subject);
    } else if (document.get(*handler / "command") != hook.handler["command"]) {
      document.set(*handler / "command", hook.handler["command"]);
      record(settings, Step::update, subject);
    }
  }
}

}  // namespace paddock::setup
