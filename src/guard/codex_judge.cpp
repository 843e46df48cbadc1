#include <algorithm>

#include "base/failure.hpp"
#include "guard/codex.hpp"
#include "guard/simple_commands.hpp"
#include "os/host/account.hpp"
#include "setup/codex_talk.hpp"
#include "setup/files.hpp"
#include "setup/host_command.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::guard {
namespace {

namespace fs = std::filesystem;
using Decision = Verdict::Decision;
using json::Json;
using json::member;

std::string word_in(const Json& object, const char* key) {
  const Json value = member(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

/// Empty for a layer that is no file, such as the flags.
fs::path folder_of_layer(const Json& layer) {
  const Json name = member(layer, "name");
  return name.contains("file") ? text::to_path(word_in(name, "file")).parent_path()
                               : text::to_path(word_in(name, "dotCodexFolder"));
}

void add_rule_files(const fs::path& folder, std::vector<std::string>& files) {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / "rules", absent)) {
    if (entry.path().extension() == ".rules") files.push_back(text::from_path(entry.path()));
  }
}

/// Codex shows an administrator's rules to nobody. We can only learn that their file has none.
bool may_have_managed_rules(const Json& requirements, const fs::path& system_folder) {
  if (requirements.is_null()) return false;
  const auto file = setup::load(system_folder / "requirements.toml");
  return !file || !*file || text::contains(**file, "prefix_rules");
}

/// A matcher is a regular expression. One that cannot be tried counts as a match.
bool matches_the_shell(Runtime& runtime, const std::string& matcher) {
  if (matcher.empty() || matcher == "*" || matcher == "Bash") return true;
  return !setup::ask_host(runtime, {.argv = {"/usr/bin/env", "grep", "-Eve", matcher}, .input = "Bash\n"});
}

bool can_block_tools(const Json& hook, const CodexChat& chat) {
  const std::string trust = word_in(hook, "trustStatus");
  const bool is_trusted = (trust != "untrusted" && trust != "modified") ||
                          std::ranges::count(chat.arguments, "--dangerously-bypass-hook-trust") != 0;
  return member(hook, "eventName") == "preToolUse" && member(hook, "enabled") != false && is_trusted &&
         member(hook, "async") != true;
}

/// The values of one of Codex's options, however they were spelt.
std::vector<std::string> values_of(const CodexChat& chat, const std::string& letter,
                                   const std::string& name) {
  std::vector<std::string> values;
  for (auto word = chat.arguments.begin(); word != chat.arguments.end(); ++word) {
    if (*word == letter || *word == name) {
      if (std::next(word) != chat.arguments.end()) values.push_back(*std::next(word));
    } else if (word->starts_with(name + "=")) {
      values.push_back(word->substr(name.size() + 1));
    } else if (word->starts_with(letter)) {
      values.push_back(word->substr(word->find_first_not_of('=', letter.size()) == letter.size() ? 2 : 3));
    }
  }
  return values;
}

/// The program that we ask has neither the flags nor the profile of the one that runs the chat.
bool may_have_hidden_hooks(const CodexChat& chat, const fs::path& users_folder) {
  const auto has_hooks = [&](const std::string& profile) {
    const auto file = setup::load(users_folder / text::to_path(profile + ".config.toml"));
    return !file || text::contains(file->value_or(""), "PreToolUse");
  };
  return std::ranges::any_of(values_of(chat, "-p", "--profile"), has_hooks) ||
         std::ranges::any_of(values_of(chat, "-c", "--config"),
                             [](const std::string& setting) { return setting.starts_with("hooks"); });
}

/// Codex then asks about each command that no rule allows.
bool is_untrusted(const Json& config, const fs::path& folder) {
  if (const Json policy = member(config, "approval_policy"); !policy.is_null()) return policy == "untrusted";
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    const Json project = member(member(config, "projects"), text::from_path(above).c_str());
    if (project.contains("trust_level")) return project["trust_level"] == "untrusted";
  }
  return false;
}

/// Codex's shell tool asks about this even with no rules, and its evaluator does not say so.
bool is_forced_removal(std::span<const std::string> words) {
  const auto only_leads_up = [](const std::string& word) {
    return word == "sudo" || word == "env" || word.starts_with('-') || text::contains(word, "=");
  };
  while (!words.empty() && only_leads_up(words.front())) words = words.subspan(1);
  if (words.size() < 2) return false;
  const fs::path program = text::to_path(words.front()).filename();
  const bool is_shell = (program == "sh" || program == "bash" || program == "zsh") && words[1].ends_with('c');
  if (words.size() > 2 && (is_shell || program == "trap"))
    return std::ranges::any_of(split_script(words[is_shell ? 2 : 1]).commands, is_forced_removal);
  const auto forces = [](const std::string& word) {
    return word == "--force" ||
           (word.starts_with('-') && !word.starts_with("--") && text::contains(word, "f"));
  };
  return program == "rm" && std::ranges::any_of(words, forces);
}

Result<Verdict> verdict_of_rules(const Json& said, const std::vector<std::string>& words, Decision usual) {
  const Json rules = member(said, "matchedRules");
  if (!rules.is_array()) return fail(ErrorCode::refused, "cannot understand 'codex execpolicy check'");
  const std::string command = "`" + text::one_line(setup::shell_line(words)) + "`";
  if (rules.empty() && is_forced_removal(words)) return Verdict{Decision::ask, command + " removes by force"};
  if (rules.empty()) return Verdict{usual, "No rule allows " + command + " in this untrusted project"};
  const Json decision = member(said, "decision");
  if (decision == "allow") return Verdict();
  std::string why;
  for (const Json& rule : rules) {
    const Json match = member(rule, "prefixRuleMatch");
    if (member(match, "decision") == decision && match.contains("justification"))
      why = ": " + word_in(match, "justification");
  }
  if (decision == "prompt") return Verdict{Decision::ask, "Codex's rules ask about " + command + why};
  return Verdict{Decision::deny, "Codex's rules forbid " + command + why};
}

/// As for Codex, a hook that fails blocks nothing.
Verdict verdict_of_hook(const Status& status, const std::string& output, const std::string& errors) {
  const auto blocked = [](std::string_view why) {
    return Verdict{Decision::deny,
                   "a PreToolUse hook has blocked the command: " + std::string(text::trim(why))};
  };
  if (status.exit_code == 2) return blocked(errors);
  const Json said = status.exit_code == 0 ? Json::parse(output, nullptr, false) : Json();
  const Json specific = member(said, "hookSpecificOutput");
  if (member(specific, "permissionDecision") == "deny")
    return blocked(word_in(specific, "permissionDecisionReason"));
  if (member(said, "decision") == "block") return blocked(word_in(said, "reason"));
  if (!member(specific, "updatedInput").is_null())
    return {Decision::deny,
            "a PreToolUse hook rewrites this command, so it must go through the built-in shell"};
  return {};
}

}  // namespace

// Anew for each call, since the person may trust a hook or add a rule at any time.
Result<CodexJudge::Policy> CodexJudge::learn_policy(const CodexChat& chat) {
  auto talk = setup::CodexTalk::open(runtime_, chat.codex);
  if (!talk) return fail(talk.error());
  const std::string folder = text::from_path(chat.codex.cwd);
  const auto ask = [&](const char* method, setup::Json parameters) {
    return talk->ask(method, std::move(parameters)).map([](const setup::Json& answer) {
      return Json(answer);
    });
  };
  const auto config = ask("config/read", {{"includeLayers", true}, {"cwd", folder}});
  const auto hooks = ask("hooks/list", {{"cwds", {folder}}});
  const auto managed = ask("configRequirements/read", nullptr);
  for (const auto* const answer : {&config, &hooks, &managed}) {
    if (!*answer) return fail(ErrorCode::refused, answer->error().message);
  }

  Policy policy;
  if (is_untrusted(config->at("config"), chat.codex.cwd)) policy.without_a_rule = Decision::ask;
  std::map<std::string, fs::path> folders;
  for (const Json& layer : config->at("layers")) {
    const fs::path place = folder_of_layer(layer);
    if (!place.empty() && member(layer, "disabledReason").is_null()) add_rule_files(place, policy.rule_files);
    folders[layer.at("name").at("type")] = place;
  }
  if (may_have_hidden_hooks(chat, folders["user"]))
    return fail(ErrorCode::refused,
                "Codex has hooks from a flag or a profile, and does not show those to a server");
  if (may_have_managed_rules(managed->at("requirements"), folders["system"]))
    return fail(ErrorCode::refused,
                "an administrator manages Codex's rules, and Codex does not show those to a server");
  for (const Json& hook : hooks->at("data").at(0).at("hooks")) {
    if (!can_block_tools(hook, chat) || !matches_the_shell(runtime_, word_in(hook, "matcher"))) continue;
    if (hook.at("handlerType") != "command")
      return fail(ErrorCode::refused, "a PreToolUse hook is of a kind that only Codex can run");
    policy.hooks.push_back({hook.at("command"), std::chrono::seconds(hook.at("timeoutSec").get<int>())});
  }
  return policy;
}

Result<Verdict> CodexJudge::ask_rules(const CodexChat& chat, const Policy& policy,
                                      const std::string& script) {
  constexpr std::size_t most_commands = 200;
  auto commands = split_script(script).commands;
  if (!policy.rule_files.empty() && commands.size() > most_commands)
    return Verdict{Decision::ask, "it has too many commands to check against Codex's rules (limit: 200)"};
  Verdict verdict;
  for (const std::vector<std::string>& words : commands) {
    Command check = chat.codex;
    check.argv.insert(check.argv.end(), {"execpolicy", "check", "--resolve-host-executables"});
    for (const std::string& file : policy.rule_files) check.argv.insert(check.argv.end(), {"--rules", file});
    check.argv.emplace_back("--");
    check.argv.insert(check.argv.end(), words.begin(), words.end());
    const auto said =
        policy.rule_files.empty() ? R"({"matchedRules": []})" : setup::ask_host(runtime_, check);
    auto one = said.and_then([&](const std::string& text) {
      return verdict_of_rules(Json::parse(text), words, policy.without_a_rule);
    });
    if (!one) return one;
    verdict.tighten(*one);
  }
  return verdict;
}

Result<Verdict> CodexJudge::ask_hook(const CodexChat& chat, const Hook& hook, const std::string& script) {
  Json event = chat.hook_event;
  event["tool_input"] = {{"command", script}};
  Command command = chat.codex;
  command.argv.clear();
  if (const auto shell = os::login_shell()) command.argv = {*shell, "-c", hook.command};
  if (command.argv.empty()) command.script = hook.command;
  command.input = json::dump(event);
  command.spare.personal = !command.argv.empty();
  auto range = runtime_.start(command, {.err = stream::Collect{}});
  if (!range) return fail(range.error());
  const Status status = range->wait({.event = Event::exit, .timeout = hook.timeout});
  if (!status.exit_code) return Verdict();
  range->wait({.event = Event::output_end, .timeout = hook.timeout});
  Verdict verdict = verdict_of_hook(status, range->output().bytes, range->output(Stream::err).bytes);
  hooks_at_work_.push_back(std::move(*range));
  hooks_at_work_.remove_if([](const Range& each) { return each.status().settled(); });
  return verdict;
}

Result<Verdict> CodexJudge::judge(const CodexChat& chat, const Act& act) try {
  const auto policy = learn_policy(chat);
  if (!policy) return fail(policy.error());
  Verdict verdict;
  if (!act.opaque.empty() &&
      (!policy->rule_files.empty() || !policy->hooks.empty() || policy->without_a_rule == Decision::ask))
    verdict = {Decision::ask, "Codex's rules cannot judge this input"};
  for (const std::string& script : act.texts) {
    for (const Hook& hook : policy->hooks) {
      auto said = ask_hook(chat, hook, script);
      if (!said || said->decision == Decision::deny) return said;
    }
    auto said = ask_rules(chat, *policy, script);
    if (!said) return said;
    verdict.tighten(*said);
  }
  return verdict;
} catch (const std::exception& error) {
  return fail(ErrorCode::refused,
              std::string("cannot understand what Codex says of its rules: ") + error.what());
}

}  // namespace paddock::guard
