#include "mcp/server.hpp"

#include <algorithm>
#include <array>

#include "base/failure.hpp"
#include "mcp/wording.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::mcp {
namespace {

constexpr std::string_view stateless_revision = "2026-07-28";
/// Newest first.
constexpr std::array<std::string_view, 4> handshake_revisions{"2025-11-25", "2025-06-18", "2025-03-26",
                                                              "2024-11-05"};
constexpr std::string_view revision_with_batches = "2025-03-26";
constexpr const char* version_key = "io.modelcontextprotocol/protocolVersion";
constexpr const char* capabilities_key = "io.modelcontextprotocol/clientCapabilities";
constexpr int unsupported_version = -32022;
constexpr int refused = -32000;

Json member(const Json& object, const char* key) { return object.contains(key) ? object[key] : Json(); }

bool is_handshake_revision(const Json& version) {
  return version.is_string() && std::ranges::count(handshake_revisions, version.get<std::string>()) != 0;
}

Json all_revisions() {
  Json revisions = handshake_revisions;
  revisions.insert(revisions.begin(), stateless_revision);
  return revisions;
}

Json identity() { return {{"name", "paddock"}, {"version", PADDOCK_VERSION}}; }

Json capabilities() { return {{"tools", Json::object()}, {"experimental", {{"paddock", Json::object()}}}}; }

/// Whether the request is in the stateless style.
tl::expected<bool, RpcError> check_envelope(const Json& meta) {
  const Json version = member(meta, version_key);
  if (version.is_null() || is_handshake_revision(version)) return false;
  if (version != stateless_revision) {
    return tl::unexpected(RpcError{unsupported_version,
                                   "Unsupported protocol version",
                                   {{"supported", all_revisions()}, {"requested", version}}});
  }
  if (!member(meta, capabilities_key).is_object()) {
    return tl::unexpected(RpcError{RpcError::invalid_params, std::string("_meta lacks ") + capabilities_key});
  }
  return true;
}

Connection::Respond in_stateless_style(Connection::Respond respond) {
  return [respond = std::move(respond)](Outcome outcome) {
    if (outcome) {
      (*outcome)["resultType"] = "complete";
      (*outcome)["_meta"]["io.modelcontextprotocol/serverInfo"] = identity();
    }
    respond(std::move(outcome));
  };
}

Json cacheable(Json result) {
  constexpr int one_hour = 3'600'000;
  result.update({{"ttlMs", one_hour}, {"cacheScope", "private"}});
  return result;
}

std::vector<Tool> all_tools() {
  std::vector<Tool> tools = job_tools();
  std::ranges::move(terminal_tools(), std::back_inserter(tools));
  return tools;
}

}  // namespace

Server::Server(Runtime& runtime, Settings settings, os::SerialQueue& outbox,
               std::function<void(std::string_view)> write)
    : runtime_(runtime),
      settings_(std::move(settings)),
      tools_(all_tools()),
      connection_(outbox, std::move(write), std::bind_front(&Server::handle, this)) {}

Pending Server::handle(const std::string& method, Json parameters, Connection::Respond respond) {
  const Json meta = member(parameters, "_meta");
  parameters.erase("_meta");
  const auto stateless = check_envelope(meta);
  if (!stateless) {
    respond(tl::unexpected(stateless.error()));
    return {};
  }
  if (*stateless || method == "server/discover") respond = in_stateless_style(std::move(respond));
  note_capabilities(member(meta, capabilities_key));

  if (method == "tools/call") return call_tool(std::move(parameters), meta, respond);
  if (const auto found = std::ranges::find(host_methods_, method, &Tool::name);
      found != host_methods_.end()) {
    return call_host_method(*found, std::move(parameters), meta, respond);
  }
  respond(answer_at_once(method, parameters, *stateless));
  return {};
}

Outcome Server::answer_at_once(const std::string& method, const Json& parameters, bool stateless) {
  if (method == "ping") return Json::object();
  if (method == "server/discover") {
    return cacheable({{"supportedVersions", all_revisions()}, {"capabilities", capabilities()}});
  }
  if (method == "initialize") {
    const Json wanted = member(parameters, "protocolVersion");
    const Json revision = is_handshake_revision(wanted) ? wanted : Json(handshake_revisions.front());
    connection_.allow_batches(revision == revision_with_batches);
    note_capabilities(member(parameters, "capabilities"));
    return Json{{"protocolVersion", revision}, {"capabilities", capabilities()}, {"serverInfo", identity()}};
  }
  if (method == "tools/list") {
    Json result;
    for (const Tool& tool : tools_) result["tools"].push_back(describe(tool, settings_.structured));
    return stateless ? cacheable(std::move(result)) : result;
  }
  return tl::unexpected(RpcError{RpcError::method_not_found, "unknown method " + text::one_line(method)});
}

Pending Server::call_tool(Json parameters, const Json& meta, const Connection::Respond& respond) {
  const std::string name = parameters["name"].is_string() ? parameters["name"].get<std::string>() : "";
  const auto tool = std::ranges::find(tools_, name, &Tool::name);
  if (tool == tools_.end()) {
    respond(
        tl::unexpected(RpcError{RpcError::invalid_params, "unknown tool '" + text::one_line(name) + "'"}));
    return {};
  }
  const std::string owner = owner_in(meta);
  return invoke(
      *tool, std::move(parameters["arguments"]), owner,
      [this, owner, respond](Result<Answer> answer) { respond(tool_result(owner, std::move(answer))); });
}

Pending Server::call_host_method(const Tool& method, Json parameters, const Json& meta,
                                 const Connection::Respond& respond) {
  host_listens_ = true;
  const Json named = member(parameters, "owner");
  return invoke(method, std::move(parameters), named.is_string() ? named.get<std::string>() : owner_in(meta),
                [respond](Result<Answer> answer) {
                  if (answer) return respond(std::move(answer->fields));
                  const bool invalid = answer.error().code == ErrorCode::invalid_argument;
                  respond(tl::unexpected(
                      RpcError{invalid ? RpcError::invalid_params : refused, answer.error().message}));
                });
}

Pending Server::invoke(const Tool& tool, Json arguments, std::string owner,
                       const Callback<Result<Answer>>& answer) {
  auto checked = Arguments::check(tool.parameters, std::move(arguments));
  if (!checked) {
    answer(fail(checked.error()));
    return {};
  }
  return tool.handle({runtime_, settings_, std::move(owner), std::move(*checked), answer,
                      std::bind_front(&Connection::notify, &connection_)});
}

Json Server::tool_result(const std::string& owner, Result<Answer> answer) {
  const auto content = [](std::string words) {
    return Json::array({{{"type", "text"}, {"text", std::move(words)}}});
  };
  if (!answer) return {{"content", content(wording::refusal(answer.error()))}, {"isError", true}};

  std::vector<std::string> finished;
  for (const JobInfo& job : runtime_.take_settled(owner)) {
    if (std::ranges::count(answer->settled_jobs, job.id) != 0) continue;
    finished.push_back(job.id + " " + wording::outcome(job.status));
    if (settings_.structured) answer->fields["finished_jobs"].push_back(json::describe(job));
  }
  std::string words = std::move(answer->output);
  if (!words.empty() && !words.ends_with('\n')) words += '\n';
  const std::string notice = finished.empty() ? "" : "Finished meanwhile: " + text::join(finished, "; ");
  words += "[" + wording::sentences({answer->status, notice}) + "]";
  Json result{{"content", content(std::move(words))}};
  if (settings_.structured) result["structuredContent"] = std::move(answer->fields);
  return result;
}

std::string Server::owner_in(const Json& meta) const {
  for (const char* key :
       {"paddock/owner", "threadId", "vscode.conversationId", "ai.opencode/sessionID", "sessionID"}) {
    const Json value = member(meta, key);
    if (value.is_number()) return value.dump();
    if (value.is_string() && !value.get<std::string>().empty()) return value;
  }
  return settings_.owner;
}

void Server::note_capabilities(const Json& capabilities) {
  if (member(capabilities, "experimental").contains("paddock")) host_listens_ = true;
}

void Server::on_job_settled(const JobInfo& job) {
  if (!host_listens_) return;
  connection_.notify("paddock/job/settled",
                     {{"owner", job.owner}, {"job_id", job.id}, {"state", name(job.status.state)}});
}

}  // namespace paddock::mcp
