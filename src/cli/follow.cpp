#include "cli/commands.hpp"
#include "cli/rows.hpp"
#include "cli/survey.hpp"
#include "os/host/console.hpp"
#include "output/log.hpp"
#include "text/utf8.hpp"

namespace paddock::cli {

int execute(const Follow& options) {
  Target target = options.target;
  const std::string& id = target.id;
  auto server = find_work(target, control::Wanted::job);
  if (!server) return give_up(server.error());
  for (std::uint64_t offset = 0;;) {
    const auto reply = server->ask("follow", {{"id", id}, {"offset", offset}}, std::nullopt);
    if (!reply) return give_up(reply.error());
    if (reply->contains("dropped_bytes"))
      say(reply->at("dropped_bytes").dump() + " bytes are no longer kept");
    if (!os::console::write(text::printable(reply->at("output").get<std::string>()))) return request_failed;
    const std::uint64_t next = reply->at("next_offset");
    const bool has_more = std::exchange(offset, next) != next;
    if (!has_more && reply->at("state") == "kept") {
      // The keeper's spool begins with the newest output that the server had.
      offset = std::min<std::uint64_t>(offset, output::Log::capacity);
      if (server = follow_into_keeping(id); !server) return give_up(server.error());
    } else if (!has_more && reply->at("state") != "running" && reply->at("state") != "stopping") {
      say(rows::outcome(*reply));
      return 0;
    }
  }
}

}  // namespace paddock::cli
