#include "setup/entries.hpp"

#include <algorithm>

#include "os/host/host.hpp"
#include "setup/host_command.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::setup {
namespace {

/// What spares a call the host's question about the tool, since its rules for commands decide.
Json approvals() { return {{"trust", true}, {"default_tools_approval_mode", "approve"}}; }

Step step_for(Goal goal, const Found& found, const Json& wanted) {
  if (!found.exists) return goal == Goal::connect ? Step::add : Step::none;
  if (found.command.is_null()) return Step::keep_theirs;
  if (goal == Goal::remove) return Step::remove;
  return found.command == wanted ? Step::none : Step::update;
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

/// False if it is as it should be.
bool update_handler(Document& document, const Path& handler, const Hook& hook) {
  const std::string before = document.source();
  const auto update = [&](const Path& path, const Json& value) {
    if (document.get(path) != value) document.set(path, value);
  };
  for (const char* key : {"command", "args"}) {
    if (hook.handler.contains(key)) update(handler / key, hook.handler[key]);
  }
  const Path group(handler.begin(), handler.end() - 2);
  if (!hook.matcher.empty() && document.get(group / "hooks").size() == 1)
    update(group / "matcher", hook.matcher);
  return document.source() != before;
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
  return arguments == Json::array({"mcp"}) || arguments == Json::array({"mcp", "--watch-gemini"}) ||
         (on_windows && std::ranges::any_of(windows_shells, has_shell));
}

Json field(const Json& object, const std::string& key) { return object.contains(key) ? object[key] : Json(); }

Found find_server(const Json& entry) {
  const auto members = entry.items();
  const bool plain = std::all_of(members.begin(), members.end(), [](const auto& member) {
    return member.key() == "type" || member.key() == "command" || member.key() == "args" ||
           member.value().empty() || member.value() == field(approvals(), member.key());
  });
  const Json program = field(entry, "command");
  Json command = field(entry, "args");
  if (!plain || !is_our_server(program, command)) return {.exists = !entry.is_null()};
  command.insert(command.begin(), program);
  const bool is_approved = std::any_of(members.begin(), members.end(),
                                       [](const auto& member) { return approvals().contains(member.key()); });
  return {.exists = true, .command = std::move(command), .is_approved = is_approved};
}

Step step_for_server(const Request& request, const Found& found, Plan& plan) {
  // On Windows, the shell that was chosen stays.
  const bool is_same = !request.is_posix && found.command.is_array() && found.command[0] == request.paddock;
  const Step step = step_for(request.goal, found, is_same ? found.command : Json(request.with_server()));
  if (step == Step::keep_theirs) {
    plan.notes.emplace_back("The MCP server called paddock has settings of your own, and is left as it is.");
  }
  return step;
}

Step step_for_approved_server(const Request& request, const Found& found, Plan& plan) {
  const Step step = step_for_server(request, found, plan);
  return step == Step::none && found.exists && !found.is_approved ? Step::update : step;
}

void edit_server(Settings& settings, Step step, const ServerEntry& server) {
  switch (step) {
    case Step::none:
    case Step::keep_theirs: return;
    case Step::add:
      // First, since a host starts them in order, and ours should be there before another starts a daemon.
      if (settings.document.has({server.path.front()})) {
        settings.document.insert(server.path, server.value, "");
      } else {
        settings.document.set(server.path, server.value);
      }
      break;
    case Step::update:
      for (const auto& [key, value] : server.value.items()) settings.document.set(server.path / key, value);
      break;
    case Step::remove: settings.document.erase(server.path); break;
  }
  record(settings, step, "the MCP server");
}

void remove_first_shell(Settings& settings, const Path& path) {
  if (!names_program(settings.document.get(path), "paddock-shell")) return;
  settings.document.erase(path);
  record(settings, Step::remove, "the setting " + path.back());
}

// The host is writing the event, and would report a broken pipe.
std::string hook_line(const std::string& paddock, agent::Kind host) {
  const std::string program = shell_line({paddock});
  return "test -x " + program + " && exec " + program + " hook " + std::string(agent::word(host)) +
         "; cat >/dev/null";
}

bool is_hook_line(const Json& line, agent::Kind host) {
  const std::string whole = line.is_string() ? line.get<std::string>() : "";
  const std::string tail = " hook " + std::string(agent::word(host));
  std::string word = whole.substr(0, whole.rfind(tail));
  // A guarded line has the program twice.
  constexpr std::size_t guard = std::string_view("test -x  && exec ").size();
  if (word.starts_with("test -x ") && word.size() > guard)
    word.erase(0, word.size() - (word.size() - guard) / 2);
  const bool quoted = word.size() > 1 && word.starts_with('\'');
  const std::string path = quoted ? text::replace_all(word.substr(1, word.size() - 2), "'\\''", "'") : word;
  return names_program(path, "paddock") &&
         (whole == hook_line(path, host) || whole == shell_line({path}) + tail);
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
    } else if (update_handler(document, *handler, hook)) {
      record(settings, Step::update, subject);
    }
  }
}

}  // namespace paddock::setup
