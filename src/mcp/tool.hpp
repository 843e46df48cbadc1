#pragma once

#include <paddock/runtime.hpp>

#include "mcp/arguments.hpp"

namespace paddock::mcp {

struct Settings {
  bool structured = false;
  std::string owner{};  ///< For calls that name none.
  Duration max_wait = std::chrono::seconds(50);
  std::optional<std::uint64_t> memory_bytes{};
  std::optional<std::uint32_t> max_processes{};
};

/// What a tool or a host method answers.
struct Answer {
  Json fields = Json::object();
  std::string output{};
  std::string status{};  ///< One line, which the server puts in brackets.
  /// The settled jobs that this shows, which need no further notice.
  std::vector<std::string> settled_jobs{};
};

/// One call of a tool or a host method.
struct Request {
  Runtime& runtime;
  const Settings& settings;
  std::string owner;
  Arguments arguments;
  /// Call it once, from the runtime's executor or before the handler returns.
  Callback<Result<Answer>> answer;
  /// Tells the host of something later.
  std::function<void(std::string method, Json parameters)> notify;

  /// `wait_ms`, within the server's limit. With `until` it defaults to 10 s.
  [[nodiscard]] Duration wait(Duration otherwise) const;
  [[nodiscard]] ReadOptions read_options(Duration default_wait) const;
  /// `argv`, `cwd` and `env`, with the server's caps.
  [[nodiscard]] Command command() const;

  /// Answers at once.
  [[nodiscard]] Pending conclude(Result<Answer> result) const {
    answer(std::move(result));
    return {};
  }
};

struct Tool {
  enum class Effect {
    reads,    ///< Changes nothing but what counts as unread.
    adjusts,  ///< Harmless, and the same when repeated.
    ends,     ///< Destructive, and the same when repeated.
    anything,
  };

  std::string_view name{};
  std::string_view description{};
  Parameters parameters{};
  Effect effect = Effect::anything;
  /// The main fields of its structured reply, with their JSON types.
  std::vector<std::pair<const char*, const char*>> fields{};
  Pending (*handle)(const Request&) = nullptr;
};

std::vector<Tool> job_tools();
std::vector<Tool> terminal_tools();
/// Declared like tools, but called as JSON-RPC methods and never offered to a model.
std::vector<Tool> host_methods();

/// Its entry in `tools/list`.
Json describe(const Tool& tool, bool structured);

/// Arguments that several tools have.
namespace parameter {
Parameter wait_ms(std::string_view description);
Parameter until(std::string_view description = {});
Parameter offset(std::string_view description = {});
Parameter max_bytes(std::string_view description = {});
}  // namespace parameter

}  // namespace paddock::mcp
