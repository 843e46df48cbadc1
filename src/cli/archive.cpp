#include "cli/commands.hpp"
#include "cli/rows.hpp"
#include "cli/unattended.hpp"
#include "os/host/console.hpp"
#include "text/utf8.hpp"

namespace paddock::cli {

int execute(const Archive& options) {
  std::size_t count = 0;
  bool all_gone = true;
  const auto tell = [&](const json::Json& work) {
    os::console::write(rows::outcome(work) + "\n");
    all_gone = all_gone && rows::is_gone(work);
    ++count;
  };
  auto unattended = Unattended::beside([&](control::Client& server) {
    const auto reply = server.ask("archive", {{"owner", options.owner}}, std::nullopt);
    if (!reply) {
      say(reply.error().message);
      all_gone = false;
      return;
    }
    for (const auto& work : reply->at("stopped")) tell(work);
  });
  std::erase_if(unattended.records,
                [&](const ledger::Record& record) { return record.name.owner != options.owner; });
  for (const auto& work : unattended.stop(StopCause::archive)) tell(work);
  for (const Error& failure : unattended.failures) say(failure.message);
  if (!unattended.failures.empty() || !all_gone) return request_failed;
  if (count == 0) say("'" + text::one_line(options.owner) + "' had no job or terminal in progress");
  return 0;
}

}  // namespace paddock::cli
