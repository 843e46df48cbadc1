#include "mcp/tool_list.hpp"

#include "text/path.hpp"

namespace paddock::mcp {
namespace {

using json::Json;
using rpc::Method;

Json annotations(Method::Effect effect) {
  switch (effect) {
    case Method::Effect::reads: return {{"readOnlyHint", true}, {"openWorldHint", false}};
    case Method::Effect::adjusts:
      return {{"destructiveHint", false}, {"idempotentHint", true}, {"openWorldHint", false}};
    case Method::Effect::ends:
      return {{"destructiveHint", true}, {"idempotentHint", true}, {"openWorldHint", false}};
    case Method::Effect::anything: break;
  }
  return {{"destructiveHint", true}, {"openWorldHint", true}};
}

Json describe(const Method& tool, const rpc::Settings& settings) {
  Json entry{{"name", tool.name},
             {"description", tool.description},
             {"inputSchema", input_schema(tool.parameters)},
             {"annotations", annotations(tool.effect)}};
  if (tool.name == "run") {
    entry["inputSchema"]["properties"]["command"]["description"] =
        "For " + text::from_path(settings.shell.filename());
    // Claude Code otherwise shows the model only a tool's name, until that asks for more.
    entry["_meta"] = {{"anthropic/alwaysLoad", true}};
  }
  if (settings.structured) {
    Json& schema = entry["outputSchema"] = {{"type", "object"}};
    for (const auto& [field, type] : tool.fields) schema["properties"][field] = {{"type", type}};
  }
  return entry;
}

}  // namespace

Json tool_list(const rpc::Settings& settings) {
  Json tools;
  for (const Method& tool : rpc::methods_for(rpc::Audience::model)) tools.push_back(describe(tool, settings));
  return tools;
}

}  // namespace paddock::mcp
