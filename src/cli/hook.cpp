// `paddock hook`. Its command line is in users' settings, so it keeps its form in every release.

#include <array>

#include "agent/notes.hpp"
#include "base/failure.hpp"
#include "cli/commands.hpp"
#include "cli/gemini_verdict.hpp"
#include "cli/own_server.hpp"
#include "cli/wake.hpp"
#include "control/client.hpp"
#include "json/lines.hpp"
#include "mcp/server.hpp"
#include "os/host/console.hpp"
#include "os/host/host.hpp"
#include "sentry/sentry.hpp"

namespace paddock::cli {
namespace {

using agent::Kind;
using agent::Note;
using json::Json;

class Event {
 public:
  static Event read() {
    std::string bytes;
    std::array<char, 4096> buffer;
    for (std::string_view more;
         bytes.size() <= json::LineReader::most_bytes && !(more = os::console::read(buffer)).empty();)
      bytes += more;
    return Event(Json::parse(bytes, nullptr, false));
  }

  /// The string at that JSON pointer, or empty.
  [[nodiscard]] std::string word(const std::string& pointer) const {
    const Json::json_pointer place(pointer);
    return fields_.contains(place) && fields_[place].is_string() ? fields_[place].get<std::string>() : "";
  }
  [[nodiscard]] const Json& fields() const { return fields_; }
  [[nodiscard]] std::string chat() const { return word("/session_id"); }
  [[nodiscard]] std::string call() const { return word("/tool_use_id"); }

 private:
  explicit Event(Json fields) : fields_(std::move(fields)) {}
  Json fields_;
};

/// The agent that runs this hook, if it is one that needs a sentry.
std::optional<sentry::Agent> watched_agent(Kind kind) {
  std::optional<os::ProcessEntry> process;
  // Only for a hook that the agent itself has started, and not for one that is tried by hand.
  if (const auto parent = os::own_parent()) {
    const bool is_claude =
        kind == Kind::claude && os::variable("CLAUDE_PID") == std::to_string(parent->id.pid);
    if (is_claude || (kind == Kind::gemini && os::variable("GEMINI_SESSION_ID"))) process = parent;
  }
  return process ? std::optional(sentry::Agent{kind, process->id}) : std::nullopt;
}

Result<void> before_work(Kind kind, const Event& event) {
  const auto agent = watched_agent(kind);
  Result<void> noted;
  if (kind == Kind::gemini && agent) noted = Note::chat_of_agent(agent->process).write(event.chat());
  if (kind == Kind::claude && event.word("/tool_name").starts_with("mcp__paddock__"))
    noted = Note::chat_of_call(event.call()).write(event.chat());
  return noted.and_then([&] { return agent ? sentry::post(*agent) : Result<void>(); });
}

Result<void> close_chat(Kind kind, const Event& event) {
  Result<void> done;
  // At any other end the agent goes too, and its sentry takes over.
  if (const auto agent = watched_agent(kind); agent && kind == Kind::gemini) {
    if (event.word("/reason") == "clear") done = sentry::stop_leftovers(*agent);
    Note::chat_of_agent(agent->process).remove();
  }
  control::Client::for_each([&](control::Client& server) {
    const auto asked = server.ask("close_chat", {{"owner", event.chat()}});
    if (!asked && !server.has_ended()) done = fail(asked.error());
  });
  return done;
}

int after_tool(Kind kind, const Event& event) {
  const std::string job =
      kind == Kind::claude
          ? Note::job_of_call(event.call()).take().value_or("")
          : event.word("/tool_response/_meta" + (Json::json_pointer() / mcp::started_job_key).to_string());
  return job.empty() ? 0 : wake(kind, event.chat(), job);
}

int print(const Json& reply) {
  if (!reply.is_null()) os::console::write(json::dump(reply) + "\n");
  return 0;
}

/// No host sends this event. It is how the plugins that setup writes reach their host's server.
int relay(const Event& event) {
  const auto reply = ask_own_server(event.word("/method"), event.fields());
  return print(reply ? *reply : Json{{"error", reply.error().message}});
}

int handle(Kind kind, const Event& event) {
  const std::string name = event.word("/hook_event_name");
  if (name == "Relay") return relay(event);
  if (name == "AfterTool") return print(fetch_geminis_verdict(event.fields()));
  if (name == "PostToolUse") return after_tool(kind, event);
  Result<void> done;
  if (name == "SessionStart" || name == "PreToolUse" || name == "BeforeTool") done = before_work(kind, event);
  if (name == "SessionEnd") done = close_chat(kind, event);
  return done ? 0 : give_up(done.error());
}

}  // namespace

int execute(const Hook& options) {
  const Event event = Event::read();
  if (event.chat().empty())
    return give_up({ErrorCode::invalid_argument,
                    "a hook needs the host's event, with its session_id, as JSON on standard input"});
  const auto earlier_failure = Note::failure_of_chat(event.chat()).take();
  const int status = handle(options.agent, event);
  return earlier_failure ? give_up({ErrorCode::system, *earlier_failure}) : status;
}

}  // namespace paddock::cli
