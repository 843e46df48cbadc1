#include "mcp/server.hpp"

#include <algorithm>
#include <array>

#include "agent/notes.hpp"
#include "base/failure.hpp"
#include "mcp/tool_list.hpp"
#include "os/host/host.hpp"
#include "rpc/wording.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::mcp {
namespace {

using json::member;
using rpc::Outcome;
using rpc::RpcError;
namespace wording = rpc::wording;

constexpr std::string_view stateless_revision = "2026-07-28";
/// Newest first.
constexpr std::array<std::string_view, 4> handshake_revisions{"2025-11-25", "2025-06-18", "2025-03-26",
                                                              "2024-11-05"};
constexpr std::string_view revision_with_batches = "2025-03-26";
constexpr const char* version_key = "io.modelcontextprotocol/protocolVersion";
constexpr const char* capabilities_key = "io.modelcontextprotocol/clientCapabilities";
constexpr int unsupported_version = -32022;
/// The stateless revision wants a server's own codes outside the range that JSON-RPC reserves.
constexpr int refused = -32000;

constexpr const char* instructions =
    "Paddock runs commands so that all they start can be stopped, and reports only what it can prove. "
    "Prefer it to a built-in shell for dev servers, watchers and long builds (run, with background and "
    "until_port or until), and for anything that prompts or needs a terminal, such as a REPL, a debugger, "
    "an editor or ssh (terminal_open). Wait with wait_ms, until or job_wait; never sleep or poll. Stop jobs "
    "and close terminals that you no longer need. Never use it for a command that the host or the user has "
    "refused.";

bool is_handshake_revision(const Json& version) {
  return version.is_string() && std::ranges::count(handshake_revisions, version.get<std::string>()) != 0;
}

Json all_revisions() {
  Json revisions = handshake_revisions;
  revisions.insert(revisions.begin(), stateless_revision);
  return revisions;
}

Json identity() { return {{"name", "paddock"}, {"version", PADDOCK_VERSION}}; }

Json capabilities() {
  return {{"tools", Json::object()},
          {"experimental", {{"paddock", Json::object()}, {guard::codex_sandbox_key, Json::object()}}}};
}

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

rpc::Connection::Respond in_stateless_style(rpc::Connection::Respond respond) {
  return [respond = std::move(respond)](Outcome outcome) {
    if (outcome) {
      outcome->emplace("resultType", "complete");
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

/// Null unless the client has declared it.
Json our_capability(const Json& declared) { return member(member(declared, "experimental"), "paddock"); }

bool declines_notifications(const Json& declared) {
  return member(our_capability(declared), "notifications") == false;
}

/// Codex itself would accept a form that has no field, wherever it does not ask before a tool.
Json question_for_person(const std::string& question, const std::string& ticket) {
  const Json field{{"type", "string"}, {"title", "Your answer"}, {"enum", {"Allow", "Deny"}}};
  const Json form{{"type", "object"}, {"properties", {{"answer", field}}}, {"required", {"answer"}}};
  const Json request{{"method", "elicitation/create"},
                     {"params", {{"mode", "form"}, {"message", question}, {"requestedSchema", form}}}};
  return {
      {"resultType", "input_required"}, {"inputRequests", {{"consent", request}}}, {"requestState", ticket}};
}

bool person_agrees(const Json& repeated_call) {
  const Json said = member(member(repeated_call, "inputResponses"), "consent");
  return member(said, "action") == "accept" && member(member(said, "content"), "answer") == "Allow";
}

std::optional<agent::Note> note_of_parents_chat() {
  const auto parent = os::own_parent();
  if (!parent || !os::variable("GEMINI_CLI")) return std::nullopt;
  return agent::Note::chat_of_agent(parent->id);
}

}  // namespace

Server::Server(Runtime& runtime, rpc::Settings settings, os::SerialQueue& outbox,
               std::function<void(std::string_view)> write, Manners manners)
    : runtime_(runtime),
      settings_(std::move(settings)),
      listening_(manners.notifications == Notifications::never ? Listening::never : Listening::not_yet),
      parents_chat_(note_of_parents_chat()),
      guarding_(manners.guarding),
      own_owner_(settings_.owner),
      connection_(outbox, std::move(write), std::bind_front(&Server::handle, this)),
      guard_(runtime, text::from_path(settings_.shell), outbox) {}

Pending Server::handle(const std::string& method, Json parameters, Respond respond) {
  const Json meta = member(parameters, "_meta");
  parameters.erase("_meta");
  const auto stateless = check_envelope(meta);
  if (!stateless) {
    respond(tl::unexpected(stateless.error()));
    return {};
  }
  if (*stateless || method == "server/discover") respond = in_stateless_style(std::move(respond));
  const Style style = *stateless ? Style::stateless : Style::handshake;
  meet(method == "initialize" ? member(parameters, "clientInfo")
                              : member(meta, "io.modelcontextprotocol/clientInfo"));

  if (method == "tools/call") return call_tool(std::move(parameters), meta, style, respond);
  if (const auto* const found = rpc::find_method(rpc::Audience::host, method)) {
    return call_host_method(*found, std::move(parameters), meta, style, respond);
  }
  respond(answer_at_once(method, parameters, style));
  return {};
}

Outcome Server::answer_at_once(const std::string& method, const Json& parameters, Style style) {
  if (method == "ping") return Json::object();
  if (method == "server/discover") {
    return cacheable({{"supportedVersions", all_revisions()},
                      {"capabilities", capabilities()},
                      {"instructions", instructions}});
  }
  if (method == "initialize") {
    const Json wanted = member(parameters, "protocolVersion");
    const Json revision = is_handshake_revision(wanted) ? wanted : Json(handshake_revisions.front());
    connection_.allow_batches(revision == revision_with_batches);
    const Json declared = member(parameters, "capabilities");
    if (declines_notifications(declared)) listening_ = Listening::never;
    if (!our_capability(declared).is_null()) start_notifying();
    return Json{{"protocolVersion", revision},
                {"capabilities", capabilities()},
                {"serverInfo", identity()},
                {"instructions", instructions}};
  }
  if (method == "tools/list") {
    Json result{{"tools", tool_list(settings_)}};
    return style == Style::stateless ? cacheable(std::move(result)) : result;
  }
  return tl::unexpected(RpcError{RpcError::method_not_found, "unknown method " + text::one_line(method)});
}

Pending Server::call_tool(Json parameters, const Json& meta, Style style, const Respond& respond) {
  const std::string name = parameters["name"].is_string() ? parameters["name"].get<std::string>() : "";
  const rpc::Method* const tool = rpc::find_method(rpc::Audience::model, name);
  if (tool == nullptr) {
    respond(
        tl::unexpected(RpcError{RpcError::invalid_params, "unknown tool '" + text::one_line(name) + "'"}));
    return {};
  }
  const Json call = member(meta, "claudecode/toolUseId");
  const auto chat = call.is_string() ? agent::Note::chat_of_call(call).take() : std::nullopt;
  const std::string owner = owner_in(meta, chat);
  const auto on_answer = [=, this](Result<rpc::Answer> answer) {
    const std::string job = answer ? answer->started_job : "";
    Json result = tool_result(*tool, owner, std::move(answer));
    // For whoever wakes the model at the job's end. Claude Code shows its hooks no `_meta`.
    if (!job.empty()) result["_meta"][started_job_key] = job;
    if (!job.empty() && chat) std::ignore = agent::Note::job_of_call(call).write(job);
    respond(std::move(result));
  };
  const auto host = judge();
  if (Json& named = parameters["arguments"];
      host && name == "job_restart" && member(named, "job_id").is_string()) {
    // A label could come to name another job than the one that is judged.
    const auto job = runtime_.job(owner, named["job_id"]);
    if (!job) {
      on_answer(fail(job.error()));
      return {};
    }
    named["job_id"] = job->id();
  }
  const auto act = host ? guard_.act_in({name, parameters["arguments"]}, owner) : std::nullopt;
  if (!act)
    return rpc::call(*tool, std::move(parameters["arguments"]), {runtime_, settings_, owner, on_answer});

  const auto proceed = [=, this, arguments = std::move(parameters["arguments"])](
                           Result<rpc::Confinement> admitted, const std::shared_ptr<void>& token) {
    rpc::Request request{runtime_, settings_, owner,
                         [on_answer, token](Result<rpc::Answer> answer) { on_answer(std::move(answer)); }};
    if (!admitted) return request.conclude(fail(admitted.error()));
    request.confine = std::move(*admitted);
    return rpc::call(*tool, arguments, std::move(request));
  };
  const auto refuse = [=](const std::string& why) {
    on_answer(fail(ErrorCode::refused, "Nothing was started or typed: " + why));
  };
  const auto ask = [=](const std::string& question, const std::string& ticket) {
    if (style == Style::stateless) return respond(question_for_person(question, ticket));
    refuse("the person must be asked, which this host does only for its built-in shell. Use that");
  };
  const Json asked = member(parameters, "requestState");
  if (asked.is_string() && !(person_agrees(parameters) && guard_.grant(asked))) {
    refuse("the host's rules ask about this, and the person has not agreed or cannot be asked");
    return {};
  }
  const Json& ticket = asked.is_string() ? asked : call;
  return guard_.admit(*host,
                      {*act, owner, meta, ticket.is_string() ? ticket.get<std::string>() : "", proceed, ask});
}

void Server::meet(const Json& client) {
  const Json name = member(client, "name");
  const std::lock_guard lock(mutex_);
  if (client_.empty() && name.is_string()) client_ = name.get<std::string>().substr(0, 64);
  if (!host_ && name.is_string()) host_ = guard::host_called(name.get<std::string>());
}

std::string Server::own_owner() {
  const std::lock_guard lock(mutex_);
  if (own_owner_.empty()) {
    std::string name = host_ ? std::string(agent::word(*host_)) : text::lower(client_);
    std::erase_if(name, [](char c) { return c != '-' && (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
    own_owner_ = name.empty() ? "server-" + os::random_token().substr(0, 8)
                              : name.substr(0, 20) + "-" + os::random_token().substr(0, 6);
  }
  return own_owner_;
}

std::optional<agent::Kind> Server::judge() {
  const std::lock_guard lock(mutex_);
  return guarding_ == Guarding::none ? std::nullopt : host_;
}

Pending Server::call_host_method(const rpc::Method& method, Json parameters, const Json& meta, Style style,
                                 const Respond& respond) {
  // The stateless revision allows none that is not asked for.
  const bool wants_notifications = listening_ != Listening::never && style == Style::handshake;
  if (wants_notifications) start_notifying();
  const auto notify = [this, wants_notifications](const std::string& name, Json news) {
    if (wants_notifications) connection_.notify(name, std::move(news));
  };
  const auto on_answer = [respond, style](Result<rpc::Answer> answer) {
    if (answer) return respond(std::move(answer->fields));
    int code = style == Style::stateless ? RpcError::refused : refused;
    if (answer.error().code == ErrorCode::invalid_argument) code = RpcError::invalid_params;
    respond(tl::unexpected(RpcError{code, answer.error().message}));
  };
  const Json named = member(parameters, "owner");
  const std::string owner = named.is_string() ? named.get<std::string>() : owner_in(meta);
  return rpc::call(method, std::move(parameters), {runtime_, settings_, owner, on_answer, notify});
}

Json Server::tool_result(const rpc::Method& tool, const std::string& owner, Result<rpc::Answer> answer) {
  const auto content = [](std::string words) {
    return Json::array({{{"type", "text"}, {"text", std::move(words)}}});
  };
  if (!answer)
    return {{"content", content(wording::refusal(answer.error(), tool.advice))}, {"isError", true}};

  std::vector<std::string> finished;
  for (const JobInfo& job : runtime_.take_settled(owner)) {
    if (std::ranges::count(answer->settled_jobs, job.id) != 0) continue;
    finished.push_back(wording::in_passing(job));
    if (settings_.structured) answer->fields["finished_jobs"].push_back(json::describe(job));
  }
  const std::string notice = finished.empty() ? "" : "Finished meanwhile: " + text::join(finished, "; ");
  const std::string status =
      wording::sentences({answer->status, is_news(owner, answer->advice) ? answer->advice : "", notice});
  Json result{{"content", content(wording::for_model(std::move(answer->output), status))}};
  if (settings_.structured) result["structuredContent"] = std::move(answer->fields);
  return result;
}

bool Server::is_news(const std::string& owner, const std::string& advice) {
  constexpr std::size_t most_remembered = 1024;
  if (advice.empty()) return false;
  const std::lock_guard lock(advice_mutex_);
  if (advised_.size() == most_remembered) advised_.clear();
  return advised_.emplace(std::hash<std::string>()(owner), advice).second;
}

std::string Server::owner_in(const Json& meta, std::optional<std::string> noted) {
  for (const char* key :
       {"paddock/owner", "threadId", "vscode.conversationId", "ai.opencode/sessionID", "sessionID"}) {
    const Json value = member(meta, key);
    if (value.is_number()) return value.dump();
    if (value.is_string() && !value.get<std::string>().empty()) return value;
  }
  if (!noted && parents_chat_) noted = parents_chat_->read();
  return noted ? *noted : own_owner();
}

void Server::start_notifying() {
  if (listening_ == Listening::not_yet) listening_ = Listening::yes;
}

void Server::on_job_settled(const JobInfo& job) {
  if (listening_ != Listening::yes) return;
  const Json all = json::describe(job);
  Json news{{"owner", job.owner}};
  for (const char* field : {"job_id", "state", "exit_code", "signal", "proof"}) {
    if (all.contains(field)) news[field] = all[field];
  }
  connection_.notify("paddock/job/settled", std::move(news));
}

}  // namespace paddock::mcp
