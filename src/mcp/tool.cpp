#include "mcp/tool.hpp"

#include "text/path.hpp"

namespace paddock::mcp {
namespace {

Json annotations(Tool::Effect effect) {
  switch (effect) {
    case Tool::Effect::reads: return {{"readOnlyHint", true}, {"openWorldHint", false}};
    case Tool::Effect::adjusts:
      return {{"destructiveHint", false}, {"idempotentHint", true}, {"openWorldHint", false}};
    case Tool::Effect::ends:
      return {{"destructiveHint", true}, {"idempotentHint", true}, {"openWorldHint", false}};
    case Tool::Effect::anything: break;
  }
  return {{"readOnlyHint", false}, {"destructiveHint", true}, {"openWorldHint", true}};
}

}  // namespace

Duration Request::wait(Duration otherwise) const {
  if (!arguments.list("until").empty()) otherwise = std::chrono::seconds(10);
  return std::min(arguments.milliseconds("wait_ms").value_or(otherwise), settings.max_wait);
}

ReadOptions Request::read_options(Duration default_wait) const {
  return {.wait = wait(default_wait),
          .until = arguments.list("until"),
          .offset = arguments.number("offset"),
          .max_bytes = static_cast<std::size_t>(arguments.number("max_bytes").value_or(default_max_bytes))};
}

Command Request::command() const {
  return {.argv = arguments.list("argv"),
          .cwd = text::to_path(arguments.text("cwd")),
          .env = arguments.environment("env"),
          .memory_bytes = settings.memory_bytes,
          .max_processes = settings.max_processes};
}

Json describe(const Tool& tool, bool structured) {
  Json entry{{"name", tool.name},
             {"description", tool.description},
             {"inputSchema", input_schema(tool.parameters)},
             {"annotations", annotations(tool.effect)}};
  if (structured) {
    Json& schema = entry["outputSchema"] = {{"type", "object"}};
    for (const auto& [field, type] : tool.fields) schema["properties"][field] = {{"type", type}};
  }
  return entry;
}

namespace parameter {

using Type = Parameter::Type;

Parameter wait_ms(std::string_view description) { return {"wait_ms", Type::clamped, description}; }
Parameter until(std::string_view description) {
  return {.name = "until", .type = Type::phrases, .description = description, .most = 100};
}
Parameter offset(std::string_view description) { return {"offset", Type::number, description}; }
Parameter max_bytes(std::string_view description) {
  return {.name = "max_bytes", .type = Type::clamped, .description = description, .most = 1 << 18};
}

}  // namespace parameter
}  // namespace paddock::mcp
