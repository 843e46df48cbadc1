#include "control/client.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/failure.hpp"
#include "control/server.hpp"
#include "os/host/host.hpp"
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

/// One of another version has records that we cannot read, so its having none would mean nothing.
bool is_of_this_installation(os::Pid server) {
  std::error_code unknown;
  const std::filesystem::path program = os::program_of(server);
  return std::filesystem::exists(program, unknown) &&
         std::filesystem::equivalent(program.parent_path(), os::own_program().parent_path(), unknown);
}

/// The records for which no server answers, by their hosts.
std::map<os::Pid, std::vector<ledger::Record>> unattended(const Search& search,
                                                          const std::set<os::Pid>& suspended) {
  std::map<os::Pid, std::vector<ledger::Record>> by_host;
  for (ledger::Record& record : ledger::read_records()) {
    const wire::Held& held = record.held;
    if (!search.id.empty() && record.name.id != search.id) continue;
    // A server alone has its work's output and screens.
    const bool is_servers =
        held.attachment == wire::Attachment::pipes || held.attachment == wire::Attachment::terminal;
    if (is_servers &&
        (search.wanted != Wanted::any || (os::is_alive(held.host) && !suspended.contains(held.host.pid))))
      continue;
    if (os::is_alive(held.keeper) || !record.view().list().empty())
      by_host[held.host.pid].push_back(std::move(record));
  }
  return by_host;
}

}  // namespace

std::vector<Error> Client::for_each(const std::function<void(Client&)>& visit, const Search& search) {
  std::vector<Error> failures;
  const auto refuse = [&](std::int64_t pid, const std::string& why) {
    failures.push_back({ErrorCode::refused, "the server " + std::to_string(pid) + " (" +
                                                text::one_line(os::command_line(pid), 60) + ") " + why});
  };
  std::set<os::Pid> suspended;
  const auto visited = os::visit_servers([&](std::unique_ptr<os::LocalStream> stream) {
    // Ctrl-Z on an agent is common, and must not make every command wait.
    if (const auto server = os::inspect(stream->peer()); server && server->stopped) {
      suspended.insert(server->id.pid);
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

  const auto by_host = unattended(search, suspended);
  for (const os::Pid server : suspended) {
    if (!by_host.contains(server) && (!search.id.empty() || !is_of_this_installation(server)))
      refuse(server, "is suspended, and does not answer");
  }
  for (const auto& [host, records] : by_host) {
    Client client(records);
    if (search.wanted != Wanted::terminal) visit(client);
  }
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
  auto reply = stand_in_ ? Result<Json>(answer(*stand_in_, std::move(request))) : exchange(request, patience);
  if (reply && reply->contains("error")) return fail(ErrorCode::refused, reply->at("error"));
  return reply;
}

Result<Json> Client::exchange(const Json& request, std::optional<Duration> patience) {
  // Whether or not this arrives, a server that turns us away may have said why.
  stream_->write(json::dump(request) + "\n");
  std::string line;
  std::array<char, std::size_t{64} << 10> buffer;
  while (!line.ends_with('\n')) {
    const auto give_up_at = os::from_now(patience.value_or(Duration::max()));
    const std::string_view bytes = stream_->read(buffer, patience);
    if (bytes.empty()) {
      ended_ = os::Clock::now() < give_up_at;
      stream_->shut();
      return fail(ErrorCode::shut_down, (pid_ == 0 ? "a server" : "the server " + std::to_string(pid_)) +
                                            " has ended, or does not answer");
    }
    line += bytes;
  }
  return Json::parse(line);
}

}  // namespace paddock::control
