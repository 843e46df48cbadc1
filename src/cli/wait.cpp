#include "cli/commands.hpp"
#include "cli/job_end.hpp"
#include "cli/rows.hpp"
#include "cli/survey.hpp"
#include "os/host/console.hpp"
#include "text/utf8.hpp"

namespace paddock::cli {
namespace {

int status_of(const json::Json& end) {
  if (!rows::is_gone(end)) return own_failure;
  if (!end.contains("containment")) return end["state"] == "completed" ? 0 : 1;  // The host's own work.
  if (end["state"] == "failed") return own_failure;
  if (const auto signal = parse_signal(end.value("signal", ""))) return foreground::by_signal + *signal;
  return end.value("exit_code", own_failure);
}

std::string job_end_in_words(const json::Json& end) {
  std::string words = rows::outcome(end) + "\n";
  if (end.contains("stopped_by")) words += "A person used 'paddock stop' on it.\n";
  words += text::printable(end["last_lines"].get<std::string>());
  return words.ends_with('\n') ? words : words + "\n";
}

}  // namespace

Result<json::Json> await_job_end(control::Client& server, const std::string& id) {
  while (true) {
    auto reply = server.ask("wait", {{"id", id}}, std::nullopt);
    if (!reply || reply->contains("last_lines")) return reply;
  }
}

int execute(const Wait& options) {
  Target target = options.target;
  const auto await = [&](control::Client&& server) { return await_job_end(server, target.id); };
  auto end = find_work(target, control::Wanted::job).and_then(await);
  if (end && end->at("state") == "kept") end = follow_into_keeping(target.id).and_then(await);
  if (!end) {
    say(end.error().message);
    return own_failure;  // 1 could be the job's own.
  }
  os::console::write(job_end_in_words(*end));
  return status_of(*end);
}

}  // namespace paddock::cli
