#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "json/json.hpp"
#include "os/ipc/local_socket.hpp"
#include "runtime/own_runtimes.hpp"

namespace paddock::control {

/// How long a server may take over what needs no waiting. It may have been suspended.
inline constexpr Duration time_to_answer = std::chrono::seconds(5);

/// What a command can act on.
enum class Wanted { any, job, terminal };

/// Which of this user's servers are of interest.
struct Search {
  std::string id{};  ///< If set, only those that have this job or terminal.
  Wanted wanted = Wanted::any;
};

/// The way to one host's work. See rpc/person_methods.cpp for what it can be asked. A server answers over its
/// socket. For a host that has none, as `paddock wrap` has not, or that is suspended or dead, a stand-in
/// answers from the ledger.
class Client {
 public:
  /// Calls `visit` with each. Returns the failures of those that are there, and did not answer.
  static std::vector<Error> for_each(const std::function<void(Client&)>& visit, const Search& search = {});
  /// The one that has it. `pid` chooses, where servers that share no counter have given out the same id.
  static Result<Client> find_holder(const std::string& id, std::optional<std::int64_t> pid,
                                    Wanted wanted = Wanted::any);

  /// After a failure to answer, as opposed to a refusal, the connection is shut.
  Result<json::Json> ask(const std::string& method, json::Json request,
                         std::optional<Duration> patience = time_to_answer);
  /// Whether the last failure to answer was the end of the server, and not its silence.
  [[nodiscard]] bool has_ended() const { return ended_; }
  [[nodiscard]] std::int64_t pid() const { return pid_; }

 private:
  explicit Client(std::unique_ptr<os::LocalStream> stream) : stream_(std::move(stream)) {}
  explicit Client(const std::vector<ledger::Record>& records)
      : stand_in_(std::make_unique<StandIn>(records)), pid_(records.front().held.host.pid) {}
  Result<json::Json> exchange(const json::Json& request, std::optional<Duration> patience);

  std::unique_ptr<os::LocalStream> stream_;
  std::unique_ptr<StandIn> stand_in_;  ///< In place of the stream.
  std::int64_t pid_ = 0;
  bool ended_ = false;
};

}  // namespace paddock::control
