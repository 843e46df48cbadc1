#include "cli/commands.hpp"
#include "cli/rows.hpp"
#include "control/client.hpp"
#include "os/host/console.hpp"
#include "text/utf8.hpp"

namespace paddock::cli {

int execute(const Archive& options) {
  auto found = control::Client::find();
  if (!found) return give_up(found.error());
  std::size_t count = 0;
  bool all_gone = true;
  for (control::Client& server : found->servers) {
    const auto reply = server.ask("archive", {{"owner", options.owner}}, std::nullopt);
    if (!reply) {
      found->failures.push_back(reply.error());
      continue;
    }
    for (const auto& work : reply->at("stopped")) {
      os::console::write(rows::outcome(work) + "\n");
      all_gone = all_gone && rows::is_gone(work);
      ++count;
    }
  }
  for (const Error& failure : found->failures) say(failure.message);
  if (!found->failures.empty()) return request_failed;
  if (count == 0) say("'" + text::one_line(options.owner) + "' had no job or terminal in progress");
  return all_gone ? 0 : request_failed;
}

}  // namespace paddock::cli
