#include "control/client.hpp"

#include <algorithm>
#include <array>

#include "base/failure.hpp"
#include "os/process/process.hpp"
#include "os/system/clock.hpp"
#include "rpc/method.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::control {

using json::Json;

namespace {

bool is_wanted(const Json& greeting, Wanted wanted) {
  const char* const kind = wanted == Wanted::terminal ? "terminal" : "job";
  return greeting.at("has") == true && (wanted == Wanted::any || greeting.at("kind") == kind);
}

std::string where_to_look(Wanted wanted) {
  const std::string hint = "'paddock ps' shows what there is";
  if (wanted == Wanted::job) return hint + ". For a terminal, use 'paddock attach --read-only ID'";
  return wanted == Wanted::terminal ? hint + ". For a job, use 'paddock follow ID'" : hint;
}

}  // namespace

std::vector<Error> Client::for_each(const std::function<void(Client&)>& visit, const Search& search) {
  std::vector<Error> failures;
  const auto refuse = [&](std::int64_t pid, const std::string& why) {
    failures.push_back({ErrorCode::refused, "the server " + std::to_string(pid) + " (" +
                                                text::one_line(os::command_line(pid), 60) + ") " + why});
  };
  const auto visited = os::visit_servers([&](std::unique_ptr<os::LocalStream> stream) {
    if (!search.pids.empty() && std::ranges::count(search.pids, stream->peer()) == 0) return;
    // Ctrl-Z on a wrapped agent is common, and must not make every command wait.
    if (const auto server = os::inspect(stream->peer()); server && server->stopped) {
      if (!search.stand_in || !search.stand_in(server->id.pid))
        refuse(server->id.pid, "is suspended, and does not answer");
      return;
    }
    Client client(std::move(stream));
    const auto greeting = client.ask("hello", {{"id", search.id}});
    if (!greeting) {
      if (!client.has_ended()) failures.push_back(greeting.error());
      return;
    }
    client.pid_ = greeting->at("pid");
    if (greeting->value("version", 0) != rpc::person_version)
      return refuse(client.pid_,
                    "belongs to another version of Paddock. Restart the program that started it");
    if (search.id.empty() || is_wanted(*greeting, search.wanted)) visit(client);
  });
  if (!visited) failures.push_back(visited.error());
  return failures;
}

Result<Client> Client::find_holder(const std::string& id, std::optional<std::int64_t> pid, Wanted wanted) {
  std::vector<Client> holders;
  const auto keep = [&](Client& holder) {
    if (pid.value_or(holder.pid()) == holder.pid()) holders.push_back(std::move(holder));
  };
  const std::vector<Error> failures = id.empty() ? std::vector<Error>() : for_each(keep, {id, wanted});
  std::ranges::sort(holders, {}, &Client::pid);
  if (holders.size() == 1) return std::move(holders.front());
  if (holders.empty()) {
    return fail(ErrorCode::unknown_id,
                (wanted == Wanted::terminal ? "unknown terminal " : "unknown job ") + text::one_line(id) +
                    ". " + (failures.empty() ? where_to_look(wanted) : "But " + failures[0].message));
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
