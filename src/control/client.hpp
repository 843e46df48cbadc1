#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "json/json.hpp"
#include "os/ipc/local_socket.hpp"

namespace paddock::control {

/// How long a server may take over what needs no waiting. It may have been suspended.
inline constexpr Duration time_to_answer = std::chrono::seconds(5);

/// What a command can act on.
enum class Wanted { any, job, terminal };

/// Which of this user's servers are of interest.
struct Search {
  std::string id{};  ///< If set, only those that have this job or terminal.
  Wanted wanted = Wanted::any;
  std::vector<std::int64_t> pids{};  ///< If there are any, only these.
  /// A suspended server is no failure if this answers true for its pid.
  std::function<bool(std::int64_t)> stand_in{};
};

/// A connection to one server. See rpc/person_methods.cpp for what it can be asked.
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
  /// From any thread: makes `ask` fail.
  void shut() { stream_->shut(); }
  /// Whether the last failure to answer was the end of the server, and not its silence.
  [[nodiscard]] bool has_ended() const { return ended_; }
  [[nodiscard]] std::int64_t pid() const { return pid_; }

 private:
  explicit Client(std::unique_ptr<os::LocalStream> stream) : stream_(std::move(stream)) {}

  std::unique_ptr<os::LocalStream> stream_;
  std::int64_t pid_ = 0;
  bool ended_ = false;
};

}  // namespace paddock::control
