#include "control/client.hpp"

#include <algorithm>
#include <array>

#include "base/failure.hpp"
#include "os/process/process.hpp"
#include "os/system/clock.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::control {

using json::Json;

namespace {

/// A server of the first release does not say which kind it has.
bool is_wanted(const Json& greeting, Wanted wanted) {
  const char* const kind = wanted == Wanted::terminal ? "terminal" : "job";
  return greeting.at("has") == true && (wanted == Wanted::any || greeting.value("kind", kind) == kind);
}

std::string where_to_look(Wanted wanted) {
  const std::string hint = "'paddock ps' shows what there is";
  if (wanted == Wanted::job) return hint + ". For a terminal, use 'paddock attach --read-only ID'";
  return wanted == Wanted::terminal ? hint + ". For a job, use 'paddock follow ID'" : hint;
}

}  // namespace

Result<Client::Found> Client::find(const std::string& id, Wanted wanted) {
  auto streams = os::connect_to_servers();
  if (!streams) return fail(streams.error());
  Found found;
  for (auto& stream : *streams) {
    // Ctrl-Z on a wrapped agent is common, and must not make every command wait.
    if (const auto server = os::inspect(stream->peer()); server && server->stopped) {
      found.failures.push_back({ErrorCode::refused, "the server " + std::to_string(server->id.pid) + " (" +
                                                        text::one_line(os::command_line(server->id.pid), 60) +
                                                        ") is suspended, and does not answer"});
      continue;
    }
    Client client(std::move(stream));
    const auto greeting = client.ask("hello", {{"id", id}});
    if (!greeting) {
      if (client.has_ended()) continue;
      found.failures.push_back(greeting.error());
    } else if (id.empty() || is_wanted(*greeting, wanted)) {
      client.pid_ = greeting->at("pid");
      found.servers.push_back(std::move(client));
    }
  }
  std::ranges::sort(found.servers, {}, &Client::pid);
  return found;
}

Result<Client> Client::find_holder(const std::string& id, std::optional<std::int64_t> pid, Wanted wanted) {
  auto found = id.empty() ? Found() : find(id, wanted);
  if (!found) return fail(found.error());
  auto& holders = found->servers;
  std::erase_if(holders, [&](const Client& holder) { return pid.value_or(holder.pid()) != holder.pid(); });
  if (holders.size() == 1) return std::move(holders.front());
  if (holders.empty()) {
    return fail(ErrorCode::unknown_id,
                (wanted == Wanted::terminal ? "unknown terminal " : "unknown job ") + text::one_line(id) +
                    ". " +
                    (found->failures.empty() ? where_to_look(wanted) : "But " + found->failures[0].message));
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
    const auto give_up_at = os::from_now(patience.value_or(Duration::max()));
    const std::string_view bytes = stream_->read(buffer, patience);
    if (bytes.empty()) {
      ended_ = os::Clock::now() < give_up_at;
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
