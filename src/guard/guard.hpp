#pragma once

// What a host's own shell tool may not do, our tools may not do. So under a host that has rules for commands,
// a call that starts or types something goes ahead only with that host's verdict.

#include "agent/agent.hpp"
#include "guard/codex.hpp"
#include "guard/tickets.hpp"
#include "os/thread/serial_queue.hpp"

namespace paddock::guard {

/// A refusal for lack of a verdict begins so. Gemini CLI's hook knows by it that it must fetch one.
inline constexpr std::string_view no_verdict =
    "Nothing was started or typed, because there is no verdict of ";

/// By the name that it gives as an MCP client.
std::optional<agent::Kind> host_called(std::string_view client);

class Guard {
 public:
  /// A call that needs a verdict. One of the two functions is called, once, before `admit` returns or from
  /// the outbox, unless the call is cancelled first.
  struct Case {
    Act act;
    std::string owner;
    json::Json meta;
    std::string ticket;  ///< Empty where the host does not name its calls.
    /// Carries out the call, or refuses it. It holds `token` until it has answered, so that it can be
    /// cancelled.
    std::function<Pending(Result<rpc::Confinement>, std::shared_ptr<void> token)> proceed;
    /// Answers with a question for the person. If they agree, `grant` that ticket and let the call come
    /// again.
    std::function<void(const std::string& question, const std::string& ticket)> ask;
  };

  Guard(Runtime& runtime, std::string shell, os::SerialQueue& outbox);
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  /// Shut the runtime down first.
  ~Guard();

  /// The act in a tool's call. Nothing if there is none, or if the call will be refused for its arguments.
  [[nodiscard]] std::optional<Act> act_in(const Call& call, const std::string& owner) const;
  Pending admit(agent::Kind host, Case call);

  /// Issues a ticket for the call, and says what the host must judge: the `texts`, the same as `lines` for a
  /// shell in `folder`, and what is `opaque`. These are absent if the call needs no verdict. It blocks.
  json::Json question(const std::string& ticket, const Call& call, const std::string& owner,
                      const std::filesystem::path& folder);
  std::optional<Call> grant(const std::string& ticket) { return tickets_.grant(ticket); }

 private:
  class Hearing;

  struct Sandbox {
    json::Json profile;
    std::chrono::system_clock::time_point since;
  };

  Pending admit_for_codex(Case call);
  /// The person can change a chat's sandbox while it has work. Call this for every act.
  bool predates_sandbox(const std::string& target, const std::string& owner, const CodexChat& chat);
  [[nodiscard]] std::filesystem::path folder_of(const Act& act, const std::string& owner) const;

  Runtime& runtime_;
  const std::string shell_;
  os::SerialQueue& outbox_;
  Tickets tickets_;
  std::map<std::string, Sandbox> sandboxes_;  ///< Of each chat of Codex's. The thread's that reads its calls.
  CodexJudge codex_;                          ///< The queue's.
  /// One call at a time, so that input is typed in the order in which it came.
  os::SerialQueue judging_{os::SerialQueue::Thread::on_demand};
};

}  // namespace paddock::guard
