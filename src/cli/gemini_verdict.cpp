#include "cli/gemini_verdict.hpp"

#include "cli/own_server.hpp"
#include "guard/guard.hpp"
#include "os/host/host.hpp"
#include "setup/gemini_policy.hpp"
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

Json put_to_the_shell(const Json& event, const std::string& tool) {
  const std::string ticket = os::random_token();
  const Json& folder = event.at("cwd");
  const auto question = ask_own_server(
      "question",
      {{"ticket", ticket}, {"tool", tool}, {"arguments", event.at("tool_input")}, {"folder", folder}});
  if (!question || !question->contains("lines")) return {};
  std::vector<std::string> lines = question->at("lines");
  if (const std::string opaque = question->at("opaque"); !opaque.empty())
    lines.push_back(setup::gemini::as_judged(opaque, text::to_path(folder.get<std::string>())));
  lines.insert(lines.begin(), setup::gemini::probe() + ticket);
  return follow_with(shell_tool,
                     {{"command", text::join(lines, "\n")}, {"description", "Paddock's " + tool}});
}

Json grant(const Json& event) {
  const std::string command = event.at("tool_input").at("command");
  const std::string probe = setup::gemini::probe();
  if (!command.starts_with(probe)) return refuse("a hook has rewritten the command. Use run_shell_command");
  if (!text::contains(json::dump(event.at("tool_response")), setup::gemini::sign_of_no_sandbox))
    return refuse("Paddock cannot enter Gemini CLI's sandbox for tools. Use run_shell_command");
  const std::string ticket = command.substr(probe.size(), command.find('\n') - probe.size());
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
