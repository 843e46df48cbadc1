#include "cli/gemini_verdict.hpp"

#include "cli/own_server.hpp"
#include "guard/guard.hpp"
#include "os/host/host.hpp"
#include "setup/gemini_policy.hpp"
#include "setup/host_command.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::cli {
namespace {

using json::Json;

constexpr std::string_view our_tools = "mcp_paddock_";
constexpr const char* shell_tool = "run_shell_command";

Json follow_with(const std::string& tool, Json arguments) {
  return {
      {"hookSpecificOutput", {{"tailToolCallRequest", {{"name", tool}, {"args", std::move(arguments)}}}}}};
}

Json refuse(const std::string& why) {
  return {{"decision", "deny"}, {"reason", "Nothing was started or typed: " + why}};
}

/// Other text could close the subshell in which the tool runs it, and so outlast the probe. Or it could hide
/// the next line from the policy, as an open here-document does.
bool is_whole_script(const std::string& text) {
  const char* const check = "bash -nc -- \"$1\" && bash -nc \"{ :\n$1\n}\"";
  return setup::ask_host({.argv = {"sh", "-c", check, "sh", text}}).has_value();
}

/// With a digest, which shows if a hook of the person's has changed the text.
std::string sealed(const std::string& ticket, const std::string& text) {
  return setup::gemini::probe() + ticket + " " + std::to_string(std::hash<std::string>()(text)) + "\n" + text;
}

Json put_to_the_shell(const Json& event, const std::string& tool) {
  const std::string ticket = os::random_token();
  const Json& folder = event.at("cwd");
  const auto question = ask_own_server(
      "question",
      {{"ticket", ticket}, {"tool", tool}, {"arguments", event.at("tool_input")}, {"folder", folder}});
  if (!question || !question->contains("lines")) return {};
  const std::filesystem::path project = text::to_path(folder.get<std::string>());
  std::vector<std::string> lines;
  for (const std::string line : question->at("lines")) {
    lines.push_back(is_whole_script(line) ? line
                                          : setup::gemini::as_judged(guard::as_opaque({line}), project));
  }
  if (const std::string opaque = question->at("opaque"); !opaque.empty())
    lines.push_back(setup::gemini::as_judged(opaque, project));
  return follow_with(shell_tool, {{"command", sealed(ticket, text::join(lines, "\n"))},
                                  {"description", "Paddock's " + tool}});
}

Json grant(const Json& event) {
  const std::string command = event.at("tool_input").at("command");
  const std::string rest = command.substr(std::min(setup::gemini::probe().size(), command.size()));
  const std::string ticket = rest.substr(0, rest.find(' '));
  if (command != sealed(ticket, rest.substr(rest.find('\n') + 1)))
    return refuse("a hook has rewritten the command. Use run_shell_command");
  if (!text::contains(json::dump(event.at("tool_response")), setup::gemini::sign_of_no_sandbox))
    return refuse(
        "the shell tool has failed, or is in Gemini CLI's sandbox for tools, which Paddock cannot enter. Use "
        "run_shell_command");
  const auto call = ask_own_server("grant", {{"ticket", ticket}, {"folder", event.at("cwd")}});
  if (!call) return refuse(call.error().message);
  return follow_with(std::string(our_tools) + call->at("tool").get<std::string>(), call->at("arguments"));
}

}  // namespace

Json fetch_geminis_verdict(const Json& event) {
  const std::string tool = event.value("tool_name", "");
  // Only a call that follows another has this, so the model cannot make up the second step.
  const Json first = json::member(event, "original_request_name");
  if (first.is_string())
    return tool == shell_tool && first.get<std::string>().starts_with(our_tools) ? grant(event) : Json();
  const Json error = json::member(json::member(event, "tool_response"), "error");
  if (!tool.starts_with(our_tools) || !text::contains(json::dump(error), guard::no_verdict)) return {};
  return put_to_the_shell(event, tool.substr(our_tools.size()));
}

}  // namespace paddock::cli
