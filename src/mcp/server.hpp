#pragma once

#include <atomic>

#include "mcp/connection.hpp"
#include "mcp/tool.hpp"

namespace paddock::mcp {

/// MCP over one connection, in both its styles: with the `initialize` handshake, and stateless.
class Server {
 public:
  /// `outbox` must be the runtime's executor. `write` is called there, with one line at a time, and may
  /// block.
  Server(Runtime& runtime, Settings settings, os::SerialQueue& outbox,
         std::function<void(std::string_view)> write);

  void feed(std::string_view bytes) { connection_.feed(bytes); }
  void finish() { connection_.finish(); }
  /// For `RuntimeOptions::on_job_settled`.
  void on_job_settled(const JobInfo& job);

 private:
  Pending handle(const std::string& method, Json parameters, Connection::Respond respond);
  Outcome answer_at_once(const std::string& method, const Json& parameters, bool stateless);
  Pending call_tool(Json parameters, const Json& meta, const Connection::Respond& respond);
  Pending call_host_method(const Tool& method, Json parameters, const Json& meta,
                           const Connection::Respond& respond);
  Pending invoke(const Tool& tool, Json arguments, std::string owner, const Callback<Result<Answer>>& answer);
  Json tool_result(const std::string& owner, Result<Answer> answer);
  [[nodiscard]] std::string owner_in(const Json& meta) const;
  void note_capabilities(const Json& capabilities);

  Runtime& runtime_;
  const Settings settings_;
  const std::vector<Tool> tools_;
  const std::vector<Tool> host_methods_ = host_methods();
  std::atomic<bool> host_listens_ = false;
  Connection connection_;
};

}  // namespace paddock::mcp
