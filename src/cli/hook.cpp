// `paddock hook`. Its command line is in users' settings, so it keeps its form in every release.

#include <array>
#include <thread>

#include "base/failure.hpp"
#include "cli/commands.hpp"
#include "cli/job_end.hpp"
#include "json/lines.hpp"
#include "mcp/call_owners.hpp"
#include "os/host/console.hpp"
#include "os/host/host.hpp"
#include "setup/host_command.hpp"
#include "text/strings.hpp"

namespace paddock::cli {
namespace {

using json::Json;

/// By this status Claude Code gives the model what a hook wrote on standard error.
constexpr int wakes_the_model = 2;

Json read_event() {
  std::string bytes;
  std::array<char, 4096> buffer;
  for (std::string_view more;
       bytes.size() <= json::LineReader::most_bytes && !(more = os::console::read(buffer)).empty();)
    bytes += more;
  return Json::parse(bytes, nullptr, false);
}

/// The job that a reply of `run` has left running. Each host passes the reply on in a form of its own.
std::optional<std::string> job_left_running(Json reply) {
  if (reply.is_string()) {
    Json structured = Json::parse(reply.get<std::string>(), nullptr, false);
    reply = structured.is_object() ? std::move(structured) : Json::array({{{"text", reply}}});
  }
  if (reply.contains("job_id")) {
    if (reply["state"] != "running" || !reply["job_id"].is_string()) return std::nullopt;
    return reply["job_id"].get<std::string>();
  }
  const Json content = reply.contains("content") ? reply["content"] : reply;
  if (!content.is_array() || content.empty() || !content.back().contains("text") ||
      !content.back()["text"].is_string())
    return std::nullopt;
  // The last line is the server's own. All before it is the command's.
  const std::string words = content.back()["text"];
  const auto status = text::split(std::string_view(words).substr(words.rfind('\n') + 1), ' ');
  if (status.size() < 2 || !status[0].starts_with('[') || status[1] != "running") return std::nullopt;
  return std::string(status[0].substr(1));
}

/// Waits for the job, and answers with what its model should be told. Nothing if that knows already, or if
/// the job has gone with its server.
std::optional<std::string> news_of(const std::string& id) {
  auto server = control::Client::find_holder(id, std::nullopt, control::Wanted::job);
  if (!server || !await_job_end(*server, id)) return std::nullopt;
  // A call of the model's may be waiting for the same end, and is about to be answered.
  std::this_thread::sleep_for(Duration(300));
  const auto end = await_job_end(*server, id);
  if (!end || end->at("known_to_owner") == true) return std::nullopt;
  return "A Paddock job has ended. Its status and its last output follow; job_read has the rest.\n" +
         job_end_in_words(*end);
}

int wake_claude(const std::string& id) {
  // With nobody attending, it runs even this hook to its end before the model may go on.
  const auto news = os::variable("CLAUDE_CODE_SESSION_ATTENDED") == "0" ? std::nullopt : news_of(id);
  if (news) os::console::write_error(*news);
  return news ? wakes_the_model : 0;
}

/// Codex waits for its hooks.
int wake_codex(const std::string& id, const std::string& thread) {
  os::console::detach([&] {
    if (const auto news = news_of(id))
      std::ignore = setup::ask_host({.argv = {"codex", "queue", "--thread", thread, "--message", *news}});
  });
  return 0;
}

int archive_chat(const std::string& chat) {
  auto found = control::Client::find();
  if (!found) return give_up(found.error());
  // All are asked before any is waited for, since the host gives this hook only a few seconds.
  std::vector<std::thread> askers;
  askers.reserve(found->servers.size());
  for (control::Client& server : found->servers)
    askers.emplace_back([&] { std::ignore = server.ask("archive", {{"owner", chat}}); });
  for (std::thread& asker : askers) asker.join();
  return 0;
}

}  // namespace

int execute(const Hook& options) {
  const Json event = read_event();
  const auto word = [&](const char* key) {
    return event.contains(key) && event[key].is_string() ? event[key].get<std::string>() : "";
  };
  const std::string chat = word("session_id");
  if (chat.empty())
    return give_up({ErrorCode::invalid_argument,
                    "a hook needs the host's event, with its session_id, as JSON on standard input"});

  if (word("hook_event_name") == "SessionEnd") return archive_chat(chat);
  if (word("hook_event_name") == "PreToolUse") {
    const auto noted = mcp::note_owner_of_call(word("tool_use_id"), chat);
    return noted ? 0 : give_up(noted.error());
  }
  const auto job = word("hook_event_name") == "PostToolUse"
                       ? job_left_running(event.value("tool_response", Json()))
                       : std::nullopt;
  if (!job) return 0;
  return options.host == Hook::Host::claude ? wake_claude(*job) : wake_codex(*job, chat);
}

}  // namespace paddock::cli
