#pragma once

#include <atomic>
#include <set>

#include "agent/notes.hpp"
#include "guard/guard.hpp"
#include "rpc/connection.hpp"
#include "rpc/method.hpp"

namespace paddock::mcp {

using rpc::Json;

/// In the `_meta` of a reply: the id of the job that the call has left running.
inline constexpr const char* started_job_key = "paddock/job";

/// Whether a host hears of its jobs unasked.
enum class Notifications { once_it_shows_interest, never };

/// Whether the tools start and type only what a host's own rules have passed.
enum class Guarding { by_the_hosts_rules, none };

struct Manners {
  Notifications notifications = Notifications::once_it_shows_interest;
  Guarding guarding = Guarding::by_the_hosts_rules;
};

/// MCP over one connection, in both its styles: with the `initialize` handshake, and stateless.
class Server {
 public:
  /// `outbox` must be the runtime's executor. `write` is called there, with one line at a time, and may
  /// block.
  Server(Runtime& runtime, rpc::Settings settings, os::SerialQueue& outbox,
         std::function<void(std::string_view)> write, Manners manners = {});

  void feed(std::string_view bytes) { connection_.feed(bytes); }
  void finish() { connection_.finish(); }
  /// For `RuntimeOptions::on_job_settled`.
  void on_job_settled(const JobInfo& job);
  /// Answers the host's hook or plugin, which fetches verdicts. It blocks. See helper_methods.cpp.
  Result<Json> answer_helper(const std::string& method, const Json& request, os::Pid caller);

 private:
  using Respond = rpc::Connection::Respond;
  enum class Style { handshake, stateless };
  enum class Listening { not_yet, yes, never };

  Pending handle(const std::string& method, Json parameters, Respond respond);
  rpc::Outcome answer_at_once(const std::string& method, const Json& parameters, Style style);
  Pending call_tool(Json parameters, const Json& meta, Style style, const Respond& respond);
  Result<Json> call_for_helper(const std::string& ticket, const guard::Call& call);
  Pending call_host_method(const rpc::Method& method, Json parameters, const Json& meta, Style style,
                           const Respond& respond);
  Json tool_result(const rpc::Method& tool, const std::string& owner, Result<rpc::Answer> answer);
  /// `noted` is the chat that a hook has named for this call.
  std::string owner_in(const Json& meta, std::optional<std::string> noted = {});
  /// Of the calls that name none. Unless the settings do, it is named after the client when it is first
  /// needed.
  std::string own_owner();
  /// Whether the owner has yet to get that advice. From now on it has.
  bool is_news(const std::string& owner, const std::string& advice);
  void meet(const Json& client);
  /// The host whose verdict a call needs.
  std::optional<agent::Kind> judge();
  void start_notifying();

  Runtime& runtime_;
  const rpc::Settings settings_;
  std::atomic<Listening> listening_;
  const std::optional<agent::Note> parents_chat_;
  const Guarding guarding_;
  std::mutex mutex_;  ///< For the next four.
  std::string own_owner_;
  std::string client_;
  std::optional<agent::Kind> host_;  ///< Set once the client has named itself, if it is one that has rules.
  std::map<std::string, std::function<void()>> helpers_calls_;  ///< What cancels each, by its ticket.
  std::mutex advice_mutex_;
  std::set<std::pair<std::size_t, std::string>> advised_;  ///< With a hash of the owner.
  rpc::Connection connection_;
  guard::Guard guard_;
};

}  // namespace paddock::mcp
