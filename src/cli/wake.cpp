#include "cli/wake.hpp"

#include "agent/codex.hpp"
#include "agent/notes.hpp"
#include "cli/commands.hpp"
#include "cli/job_end.hpp"
#include "cli/rows.hpp"
#include "os/host/console.hpp"
#include "os/host/host.hpp"
#include "os/system/error.hpp"
#include "setup/host_command.hpp"
#include "text/path.hpp"

namespace paddock::cli {
namespace {

/// By this status Claude Code gives the model what a hook wrote on standard error.
constexpr int wakes_the_model = 2;

/// Waits for the job. Nothing if its model knows of the end already, or if it has gone with its server.
/// The news arrives in the person's name, so it has no word that a command could have chosen.
std::optional<std::string> news_of(const std::string& id) {
  auto server = control::Client::find_holder(id, std::nullopt, control::Wanted::job);
  if (!server) return std::nullopt;
  const auto end = await_job_end(*server, id);
  const auto answer = end ? server->ask("known", {{"id", id}}) : end;
  if (!answer || answer->at("known") == true) return std::nullopt;
  return "Paddock's job " + id + " has ended: " + rows::state(*end) + ". job_read has its output.\n";
}

int wake_claude(const std::string& id) {
  // With nobody attending, it runs even this hook to its end before the model may go on.
  const auto news = os::variable("CLAUDE_CODE_SESSION_ATTENDED") == "0" ? std::nullopt : news_of(id);
  if (news) os::console::write_error(*news);
  return news ? wakes_the_model : 0;
}

/// Codex waits for its hooks, so this one leaves a process behind to do the waiting.
int wake_codex(const std::string& id, const std::string& chat) {
  if (!os::has_signals()) return 0;  // No process can be left behind on Windows.
  const auto codex = agent::codex_above();
  if (!codex) return give_up({ErrorCode::refused, "cannot wake the model: Codex did not start this hook"});
  const std::string program = text::from_path(os::program_of(codex->id.pid));
  const bool waits = os::console::detach([&] {
    const auto news = news_of(id);
    if (!news) return;
    const auto queued = setup::ask_host({.argv = {program, "queue", "--thread", chat, "--message", *news}});
    if (queued) return;
    std::ignore = agent::Note::failure_of_chat(chat).write("the model was not told that " + id +
                                                           " ended: " + queued.error().message);
  });
  return waits ? 0 : give_up(os::cannot("start a process").value());
}

}  // namespace

int wake(agent::Kind agent, const std::string& chat, const std::string& job) {
  switch (agent) {
    case agent::Kind::claude: return wake_claude(job);
    case agent::Kind::codex: return wake_codex(job, chat);
    case agent::Kind::opencode: os::console::write(news_of(job).value_or("")); break;  // For the plugin.
    case agent::Kind::gemini: break;
  }
  return 0;
}

}  // namespace paddock::cli
