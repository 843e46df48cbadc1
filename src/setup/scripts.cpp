#include "setup/scripts.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "setup/host_command.hpp"
#include "setup/syntax.hpp"
#include "setup/texts.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::setup {
namespace {

/// Replaces each `@NAME@`, in one pass, since a value may look like one too.
std::string fill_in(std::string_view form, const Variables& values) {
  std::string filled;
  for (std::size_t at = 0; at < form.size();) {
    const std::size_t end = form[at] == '@' ? form.find('@', at + 1) : std::string_view::npos;
    const auto value = end == std::string_view::npos
                           ? values.end()
                           : values.find(std::string(form.substr(at + 1, end - at - 1)));
    filled += value == values.end() ? form.substr(at, 1) : value->second;
    at = value == values.end() ? at + 1 : end + 1;
  }
  return filled;
}

bool is_ours(std::string_view content) {
  if (content.starts_with("#!")) content.remove_prefix(content.find('\n') + 1);
  return std::ranges::any_of(
      std::array{"# ", "// ", R"({"description": ")"},
      [&](const std::string& opening) { return content.starts_with(opening + "Written by `paddock setup"); });
}

std::string with_settings(std::string_view module, const Json& settings) {
  return text::replace_all(module, "'@SETTINGS@'", Json(settings.dump()).dump());
}

}  // namespace

Result<bool> plan_script(const std::filesystem::path& file, Content content, const std::string& purpose,
                         Plan& plan) {
  const auto before = load(file);
  if (!before) return fail(before.error());
  if (*before && !is_ours(**before)) {
    plan.notes.push_back(text::from_path(file) + " is your own, and is left as it is.");
    return false;
  }
  const std::string verb = !content ? "remove " : (*before ? "update " : "add ");
  if (content != *before) plan.files.push_back({file, *before, std::move(content), {verb + purpose}});
  return true;
}

// dash would drop exported functions and oddly named variables. `-p` keeps bash from reading BASH_ENV.
std::string launcher_for(const Request& request, const std::string& shell) {
  std::string script =
      fill_in(texts::launcher, {{"SHELL", shell_line({shell})}, {"PADDOCK", shell_line({request.paddock})}});
  return os::is_executable("/bin/bash") ? script : script.replace(0, script.find('\n'), "#!/bin/sh");
}

Variables start_up_variables(const std::filesystem::path& folder) {
  std::string escaped;  // bash expands this one as if it were in double quotes.
  for (const char character : text::from_path(folder / "bash_env"))
    escaped.append(text::contains("\\$`\"", {&character, 1}) ? "\\" : "").push_back(character);
  return {{"BASH_ENV", escaped}, {"ZDOTDIR", text::from_path(folder)}};
}

Result<bool> plan_start_up_files(const Request& request, agent::Kind host,
                                 const std::filesystem::path& folder, const Variables& own, Plan& plan) {
  Variables values{{"PADDOCK", shell_line({request.paddock})}, {"HOST", std::string(agent::word(host))}};
  for (const auto& [name, ours] : start_up_variables(folder)) {
    const bool has_own = own.contains(name) && own.at(name) != ours;
    values[name] = has_own ? shell_line({own.at(name)}) : "";
  }
  const auto plan_one = [&](const char* name, std::string_view form, const std::string& shell) {
    const Content content =
        request.holds_shell() ? Content(fill_in(texts::restore, values) + fill_in(form, values)) : Content();
    return plan_script(folder / name, content, "the file that puts " + shell + " under Paddock", plan);
  };
  auto bash = plan_one("bash_env", texts::bash_env, "bash");
  if (!bash) return bash;
  return plan_one(".zshenv", texts::zshenv, "zsh").map([&](bool zsh) {
    return *bash && zsh && request.holds_shell();
  });
}

Result<bool> plan_scripts(Goal goal, const std::vector<Script>& scripts, const std::string& purpose,
                          Plan& plan) {
  Plan part;
  for (const auto& [file, content] : scripts) {
    const auto is_ours =
        plan_script(file, goal == Goal::connect ? Content(content) : Content(), purpose, part);
    if (!is_ours) return is_ours;
  }
  const bool is_whole = part.notes.empty();
  std::ranges::move(part.notes, std::back_inserter(plan.notes));
  if (is_whole || goal == Goal::remove) std::ranges::move(part.files, std::back_inserter(plan.files));
  return is_whole;
}

std::vector<Script> opencode_plugin(const Request& request, const std::filesystem::path& folder,
                                    const Variables& start_up) {
  const Json settings{
      {"program", request.paddock}, {"containsServers", request.is_posix}, {"startUp", start_up}};
  return {{folder / "paddock" / "verdicts.mjs", std::string(texts::opencode_verdicts)},
          {folder / "plugins" / "paddock.js", with_settings(texts::opencode, settings)}};
}

std::vector<Script> claude_mod(const Request& request, const std::filesystem::path& folder) {
  const std::string opening = R"({"description": "Written by `paddock setup claude`. )"
                              R"(It has Paddock's tools judged as Bash is.", )";
  return {{folder / "hooks" / "sandbox.mjs", std::string(texts::claude_sandbox)},
          {folder / "hooks" / "mod.mjs", with_settings(texts::claude_mod, {{"program", request.paddock}})},
          {folder / "hooks" / "hooks.json", opening + R"("modules": ["./mod.mjs"]})" + "\n"},
          {folder / ".claude-plugin" / "plugin.json", opening + R"("name": "paddock"})" + "\n"}};
}

}  // namespace paddock::setup
