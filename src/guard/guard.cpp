#include "guard/guard.hpp"

#include "base/cancellable.hpp"
#include "base/failure.hpp"
#include "os/host/account.hpp"
#include "os/host/host.hpp"
#include "setup/hosts.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::guard {
namespace {

namespace fs = std::filesystem;
using agent::Kind;
using json::Json;

tl::unexpected<Error> lacks_verdict(Kind kind, const std::string& why) {
  return fail(ErrorCode::refused,
              std::string(no_verdict) + std::string(setup::hosts[static_cast<std::size_t>(kind)].name) +
                  "'s rules on it: " + why + ". Use the built-in shell. The person can run 'paddock setup " +
                  std::string(agent::word(kind)) +
                  "' and restart, or give 'paddock mcp' the flag --unguarded to do without those rules");
}

std::string_view missing_part(Kind host) {
  if (host == Kind::claude)
    return "Paddock's mod is missing or turned off, or the call was changed after it was judged";
  if (host == Kind::gemini) return "Paddock's hook is missing or turned off";
  return "it must come by the option 'paddock' of the bash tool, which Paddock's plugin adds";
}

std::string question_about(const Act& act, const std::string& reason) {
  std::vector<std::string> lines = act.in_setting(text::to_path(act.cwd));
  if (!act.opaque.empty()) lines.push_back(act.opaque);
  return "Let Paddock " + (act.target.empty() ? "run this" : "send this to " + act.target) + "? " + reason +
         ".\n\n" + text::join(lines, "\n");
}

}  // namespace

/// A call that waits for its verdict, and then for its answer.
class Guard::Hearing final : public detail::Cancellable, public std::enable_shared_from_this<Hearing> {
 public:
  explicit Hearing(Case call) : call_(std::move(call)) {}

  bool cancel() override {
    const std::lock_guard lock(mutex_);
    return std::exchange(call_, std::nullopt) || begun_.cancel();
  }

  bool is_open() {
    const std::lock_guard lock(mutex_);
    return call_.has_value();
  }

  void proceed(Result<rpc::Confinement> outcome) {
    const std::lock_guard lock(mutex_);
    if (const auto call = std::exchange(call_, std::nullopt))
      begun_ = call->proceed(std::move(outcome), shared_from_this());
  }

  void ask(const std::string& question, const std::string& ticket) {
    const std::lock_guard lock(mutex_);
    if (const auto call = std::exchange(call_, std::nullopt)) call->ask(question, ticket);
  }

 private:
  std::mutex mutex_;
  std::optional<Case> call_;
  Pending begun_;
};

std::optional<Kind> host_called(std::string_view client) {
  if (client.starts_with("claude-code")) return Kind::claude;
  if (client.starts_with("codex")) return Kind::codex;
  if (client.starts_with("gemini-cli")) return Kind::gemini;
  return client.starts_with("opencode") ? std::optional(Kind::opencode) : std::nullopt;
}

std::optional<Act> Guard::act_in(const Call& call, const std::string& owner) const {
  const rpc::Method* const tool = rpc::find_method(rpc::Audience::model, call.tool);
  if (tool == nullptr) return std::nullopt;
  const auto arguments = rpc::Arguments::check(tool->parameters, call.arguments);
  if (!arguments) return std::nullopt;
  if (call.tool != "job_restart") return Act::of(call.tool, *arguments);
  const auto job = runtime_.job(owner, arguments->text("job_id"));
  const auto command = job ? job->command() : std::nullopt;
  return command ? std::optional(Act::of(call.tool, *command)) : std::nullopt;
}

Guard::Guard(Runtime& runtime, std::string shell, os::SerialQueue& outbox)
    : runtime_(runtime), shell_(std::move(shell)), outbox_(outbox), codex_(runtime) {}

Guard::~Guard() {
  judging_.drain();
  outbox_.drain();
}

Pending Guard::admit(Kind host, Case call) {
  if (host == Kind::codex) return admit_for_codex(std::move(call));
  if (tickets_.redeem(call.act, call.ticket)) return call.proceed(rpc::Confinement(), nullptr);
  return call.proceed(lacks_verdict(host, std::string(missing_part(host))), nullptr);
}

Pending Guard::admit_for_codex(Case call) {
  const auto chat = CodexChat::of(call.meta);
  const auto confinement = chat.and_then([&](const CodexChat& found) { return found.confinement(shell_); });
  if (!confinement) return call.proceed(lacks_verdict(Kind::codex, confinement.error().message), nullptr);
  if (predates_sandbox(call.act.target, call.owner, *chat) && *confinement) {
    const std::string why = " was not started in the sandbox that applies now, so it takes no input";
    return call.proceed(fail(ErrorCode::refused, text::one_line(call.act.target) + why), nullptr);
  }
  if (!call.ticket.empty() && tickets_.redeem(call.act, call.ticket))
    return call.proceed(confinement, nullptr);

  const Act act = call.act;
  const auto hearing = std::make_shared<Hearing>(std::move(call));
  const auto settle = [=, this](const Result<Verdict>& verdict) {
    if (!verdict) return hearing->proceed(lacks_verdict(Kind::codex, verdict.error().message));
    if (verdict->decision == Verdict::Decision::allow) return hearing->proceed(confinement);
    if (verdict->decision == Verdict::Decision::deny)
      return hearing->proceed(fail(ErrorCode::refused, "Nothing was started or typed: " + verdict->reason));
    const std::string ticket = os::random_token();
    tickets_.issue(ticket, {}, act);
    hearing->ask(question_about(act, verdict->reason), ticket);
  };
  judging_.post([=, this] {
    if (hearing->is_open()) outbox_.post(std::bind_front(settle, codex_.judge(*chat, act)));
  });
  return Pending(hearing);
}

bool Guard::predates_sandbox(const std::string& target, const std::string& owner, const CodexChat& chat) {
  const Json profile = json::member(chat.sandbox, "permissionProfile");
  Sandbox& known = sandboxes_[json::dump(json::member(chat.hook_event, "session_id"))];
  if (known.profile != profile) known = {profile, std::chrono::system_clock::now()};
  // A job and a terminal may have the same label.
  const auto terminal = runtime_.terminal(owner, target);
  const auto job = runtime_.job(owner, target);
  return (terminal && terminal->info().range.started_at < known.since) ||
         (job && job->info().status.started_at < known.since);
}

fs::path Guard::folder_of(const Act& act, const std::string& owner) const {
  if (const auto terminal = runtime_.terminal(owner, act.target); terminal && act.tool != "job_send")
    return os::folder_of(terminal->info().range.pid.value_or(0));
  if (const auto job = runtime_.job(owner, act.target))
    return os::folder_of(job->info().status.pid.value_or(0));
  if (!act.target.empty()) return {};
  std::error_code unknown;
  const fs::path wanted = os::expand_home(text::to_path(act.cwd)).value_or(fs::path());
  return wanted.empty() ? fs::current_path(unknown) : fs::current_path(unknown) / wanted;
}

Json Guard::question(const std::string& ticket, const Call& call, const std::string& owner,
                     const fs::path& folder) {
  const auto act = act_in(call, owner);
  if (!act) return Json::object();
  tickets_.issue(ticket, call, *act);
  std::error_code unknown;
  fs::path place = folder_of(*act, owner);
  if (fs::path real = fs::canonical(place, unknown); !unknown) place = std::move(real);
  const bool is_there = place.empty() || fs::equivalent(place, folder, unknown);
  return {{"texts", act->texts},
          {"lines", act->in_setting(is_there ? fs::path() : place)},
          {"opaque", act->opaque}};
}

}  // namespace paddock::guard
