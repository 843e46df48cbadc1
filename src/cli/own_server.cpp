#include "cli/own_server.hpp"

#include <map>

#include "base/failure.hpp"
#include "control/client.hpp"
#include "control/server.hpp"

namespace paddock::cli {

Result<json::Json> ask_own_server(const std::string& method, const json::Json& request) {
  const std::string prefix(control::helper_prefix);
  // The server of an agent that runs under this host answers too, but from further away.
  std::map<std::pair<int, bool>, std::vector<control::Client>> by_distance;
  control::Client::for_each([&](control::Client& server) {
    if (const auto standing = server.ask(prefix + "standing", {{"folder", request.value("folder", "")}}))
      by_distance[{standing->at("between"), standing->at("elsewhere")}].push_back(std::move(server));
  });
  if (by_distance.empty())
    return fail(ErrorCode::refused, "Paddock's MCP server does not run under this host");
  auto& nearest = by_distance.begin()->second;
  if (method == "call") return nearest.front().ask(prefix + method, request, std::nullopt);

  // The person may have added a second by hand, and we cannot tell which of them will get the call.
  Result<json::Json> reply = nearest.front().ask(prefix + method, request);
  for (control::Client& server : std::span(nearest).subspan(1)) {
    auto other = server.ask(prefix + method, request);
    if (other && (!reply || json::member(*reply, "guarded") == false)) reply = std::move(other);
  }
  return reply;
}

}  // namespace paddock::cli
