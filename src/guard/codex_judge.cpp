#include <algorithm>
#include <regex>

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

bool guards_the_shell(const Json& hook, const CodexChat& chat) try {
  const std::string trust = word_in(hook, "trustStatus");
  const bool is_trusted = (trust != "untrusted" && trust != "modified") ||
                          text::contains(chat.command_line, "--dangerously-bypass-hook-trust");
  if (member(hook, "eventName") != "preToolUse" || member(hook, "enabled") == false || !is_trusted ||
      member(hook, "async") == true)
    return false;
  const std::string matcher = word_in(hook, "matcher");
  return matcher == "*" || std::regex_search("Bash", std::regex(matcher));
} catch (const std::regex_error&) {
  return true;  // Codex knows more of regular expressions than we do.
}

/// Codex's shell tool asks about this even with no rules, and its evaluator does not say so.
bool is_forced_removal(std::span<const std::string> words) {
  while (!words.empty() && words.front() == "sudo") words = words.subspan(1);
  const auto forces = [](const std::string& word) {
    return word == "--force" ||
           (word.starts_with('-') && !word.starts_with("--") && text::contains(word, "f"));
  };
  return !words.empty() && text::to_path(words.front()).filename() == "rm" &&
         std::ranges::any_of(words, forces);
}

Result<Verdict> verdict_of_rules(const Json& said, const std::vector<std::string>& words) {
  const Json rules = member(said, "matchedRules");
  if (!rules.is_array()) return fail(ErrorCode::refused, "cannot understand 'codex execpolicy check'");
  const std::string command = "`" + text::one_line(setup::shell_line(words)) + "`";
  if (rules.empty())
    return is_forced_removal(words) ? Verdict{Decision::ask, command + " removes by force"} : Verdict();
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
  if (std::regex_search(chat.command_line.substr(0, 4096), std::regex(R"((-c|--config)[ =]?hooks[.=])")))
    return fail(ErrorCode::refused, "Codex was given hooks by a flag, and does not show them to a server");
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
  fs::path system_folder;
  for (const Json& layer : config->at("layers")) {
    const fs::path place = folder_of_layer(layer);
    if (!place.empty()) add_rule_files(place, policy.rule_files);
    if (layer.at("name").at("type") == "system") system_folder = place;
  }
  if (may_have_managed_rules(managed->at("requirements"), system_folder))
    return fail(ErrorCode::refused,
                "an administrator manages Codex's rules, and Codex does not show those to a server");
  for (const Json& hook : hooks->at("data").at(0).at("hooks")) {
    if (!guards_the_shell(hook, chat)) continue;
    if (hook.at("handlerType") != "command")
      return fail(ErrorCode::refused, "a PreToolUse hook is of a kind that only Codex can run");
    policy.hooks.push_back({hook.at("command"), std::chrono::seconds(hook.at("timeoutSec").get<int>())});
  }
  return policy;
}

Result<Verdict> CodexJudge::ask_rules(const CodexChat& chat, const Policy& policy,
                                      const std::string& script) {
  constexpr std::size_t most_commands = 200;
  auto commands = simple_commands(script);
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
    auto one =
        said.and_then([&](const std::string& text) { return verdict_of_rules(Json::parse(text), words); });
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
  const Verdict verdict = verdict_of_hook(status, range->output().bytes, range->output(Stream::err).bytes);
  hooks_at_work_.push_back(std::move(*range));
  hooks_at_work_.remove_if([](const Range& each) { return each.status().settled(); });
  return verdict;
}

Result<Verdict> CodexJudge::judge(const CodexChat& chat, const Act& act) try {
  const auto policy = learn_policy(chat);
  if (!policy) return fail(policy.error());
  Verdict verdict;
  if (!act.opaque.empty() && (!policy->rule_files.empty() || !policy->hooks.empty()))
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
