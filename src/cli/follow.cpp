#include "cli/commands.hpp"
#include "cli/rows.hpp"
#include "control/client.hpp"
#include "os/host/console.hpp"
#include "text/utf8.hpp"

namespace paddock::cli {

int execute(const Follow& options) {
  const std::string& id = options.target.id;
  auto server = control::Client::find_holder(id, options.target.server, control::Wanted::job);
  if (!server) return give_up(server.error());
  for (std::uint64_t offset = 0;;) {
    const auto reply = server->ask("follow", {{"id", id}, {"offset", offset}}, std::nullopt);
    if (!reply) return give_up(reply.error());
    if (reply->contains("dropped_bytes"))
      say(reply->at("dropped_bytes").dump() + " bytes are no longer kept");
    if (!os::console::write(text::printable(reply->at("output").get<std::string>()))) return request_failed;
    const std::uint64_t next = reply->at("next_offset");
    const bool has_more = std::exchange(offset, next) != next;
    if (!has_more && reply->at("state") != "running" && reply->at("state") != "stopping") {
      say(rows::outcome(*reply));
      return 0;
    }
  }
}

}  // namespace paddock::cli
