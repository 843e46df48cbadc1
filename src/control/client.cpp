#include "control/client.hpp"

#include <algorithm>
#include <array>

#include "base/failure.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::control {

using json::Json;

Result<Client::Found> Client::find(const std::string& id) {
  auto streams = os::connect_to_servers();
  if (!streams) return fail(streams.error());
  Found found;
  for (auto& stream : *streams) {
    Client client(std::move(stream));
    const auto greeting = client.ask("hello", {{"id", id}});
    if (!greeting) {
      found.failures.push_back(greeting.error());
    } else if (id.empty() || greeting->at("has") == true) {
      client.pid_ = greeting->at("pid");
      found.servers.push_back(std::move(client));
    }
  }
  std::ranges::sort(found.servers, {}, &Client::pid);
  return found;
}

Result<Client> Client::find_holder(const std::string& id, std::optional<std::int64_t> pid) {
  auto found = id.empty() ? Found() : find(id);
  if (!found) return fail(found.error());
  auto& holders = found->servers;
  std::erase_if(holders, [&](const Client& holder) { return pid.value_or(holder.pid()) != holder.pid(); });
  if (holders.size() == 1) return std::move(holders.front());
  if (holders.empty()) {
    return fail(ErrorCode::unknown_id, (id.starts_with("term-") ? "unknown terminal " : "unknown job ") +
                                           text::one_line(id) + ". " +
                                           (found->failures.empty() ? "'paddock ps' shows what there is"
                                                                    : "But " + found->failures[0].message));
  }
  std::vector<std::string> pids(holders.size());
  std::ranges::transform(holders, pids.begin(),
                         [](const Client& holder) { return std::to_string(holder.pid()); });
  return fail(ErrorCode::refused,
              "several servers have a " + id + ". Choose with --server: " + text::join(pids, ", "));
}

Result<Json> Client::ask(const std::string& method, Json request, std::optional<Duration> patience) {
  request["method"] = method;
  // Whether or not this arrives, a server that turns us away may have said why.
  stream_->write(json::dump(request) + "\n");
  std::string line;
  std::array<char, std::size_t{64} << 10> buffer;
  while (!line.ends_with('\n')) {
    const std::string_view bytes = stream_->read(buffer, patience);
    if (bytes.empty()) {
      shut();
      return fail(ErrorCode::shut_down, (pid_ == 0 ? "a server" : "the server " + std::to_string(pid_)) +
                                            " has ended, or does not answer");
    }
    line += bytes;
  }
  Json reply = Json::parse(line);
  if (reply.contains("error")) return fail(ErrorCode::refused, reply["error"]);
  return reply;
}

}  // namespace paddock::control
