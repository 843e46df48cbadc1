#pragma once

// Codex lets no extension judge a call. But it tells its servers which sandbox applies, and its own program
// can evaluate its rules, list its hooks and enter that sandbox.

#include <list>

#include "guard/act.hpp"
#include "rpc/method.hpp"

namespace paddock::guard {

/// A server that declares this capability gets the sandbox's description in each call's `_meta`.
inline constexpr const char* codex_sandbox_key = "codex/sandbox-state-meta";

struct Verdict {
  enum class Decision { allow, ask, deny };
  Decision decision = Decision::allow;
  std::string reason{};

  void tighten(Verdict other) {
    if (other.decision > decision) *this = std::move(other);
  }
};

/// The Codex that has started this server, and the chat in which a call was made.
struct CodexChat {
  static Result<CodexChat> of(const json::Json& meta);

  /// What puts a command into the chat's sandbox. Empty if there is none.
  [[nodiscard]] Result<rpc::Confinement> confinement(const std::string& shell) const;

  /// Its program, with the environment that it has itself, in the chat's folder.
  Command codex{};
  std::vector<std::string> arguments{};  ///< Those that it was started with.
  json::Json sandbox{};
  json::Json hook_event{};  ///< What Codex would tell a hook of this call, but for the command.
};

/// Not thread-safe.
class CodexJudge {
 public:
  explicit CodexJudge(Runtime& runtime) : runtime_(runtime) {}

  /// It blocks. An error means that there is no verdict.
  Result<Verdict> judge(const CodexChat& chat, const Act& act);

 private:
  struct Hook {
    std::string command;
    Duration timeout;
  };
  struct Policy {
    std::vector<std::string> rule_files{};
    std::vector<Hook> hooks{};
    Verdict::Decision without_a_rule = Verdict::Decision::allow;
  };

  Result<Policy> learn_policy(const CodexChat& chat);
  Result<Verdict> ask_rules(const CodexChat& chat, const Policy& policy, const std::string& script);
  Result<Verdict> ask_hook(const CodexChat& chat, const Hook& hook, const std::string& script);

  Runtime& runtime_;
  std::list<Range> hooks_at_work_;  ///< What a hook has detached is not ours to stop.
};

}  // namespace paddock::guard
