#include "cli/commands.hpp"
#include "cli/rows.hpp"
#include "control/client.hpp"
#include "os/host/console.hpp"
#include "text/utf8.hpp"

namespace paddock::cli {

int execute(const Archive& options) {
  std::size_t count = 0;
  bool all_gone = true;
  const auto failures = control::Client::for_each([&](control::Client& server) {
    const auto reply = server.ask("archive", {{"owner", options.owner}}, std::nullopt);
    if (!reply) {
      say(reply.error().message);
      all_gone = false;
      return;
    }
    for (const auto& work : reply->at("stopped")) {
      os::console::write(rows::outcome(work) + "\n");
      all_gone = all_gone && rows::is_gone(work);
      ++count;
    }
  });
  for (const Error& failure : failures) say(failure.message);
  if (!failures.empty() || !all_gone) return request_failed;
  if (count == 0) say("'" + text::one_line(options.owner) + "' had no job or terminal in progress");
  return 0;
}

}  // namespace paddock::cli
