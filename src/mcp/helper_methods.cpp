// What a host's hook or plugin may ask of that host's server, over the control socket. Each call has a
// `ticket`, of the helper's choosing.
//
//   standing   How near to this server the caller's host is, and whether the server has its `folder`.
//   question   What the host must judge of `tool` and `arguments`, for a shell in `base` or `folder`.
//   grant      The host has passed that, so the call may now come once. Answers with the call.
//   call       Grants it, and makes it in the host's place. Answers with the tool's result.
//   cancel     Cancels such a call.

#include <future>

#include "base/failure.hpp"
#include "mcp/server.hpp"
#include "text/path.hpp"
#include "text/utf8.hpp"

namespace paddock::mcp {

Result<Json> Server::answer_helper(const std::string& method, const Json& request, os::Pid caller) {
  const auto between = guard::standing_of(caller);
  if (!between) return fail(ErrorCode::refused, "only this server's host can speak for its rules");
  const std::filesystem::path folder = text::to_path(request.value("folder", ""));
  if (method == "standing") {
    std::error_code unknown;
    return Json{{"between", *between}, {"elsewhere", !std::filesystem::equivalent(folder, ".", unknown)}};
  }

  const std::string ticket = request.at("ticket");
  if (method == "question") {
    if (!judge()) return Json{{"guarded", false}};
    const guard::Call call{request.at("tool"), request.at("arguments")};
    const std::string owner = owner_in({{"paddock/owner", json::member(request, "owner")}});
    Json question = guard_.question(
        ticket, call, owner, request.contains("base") ? text::to_path(request.value("base", "")) : folder);
    question["guarded"] = true;
    return question;
  }
  if (method == "cancel") {
    std::unique_lock lock(mutex_);
    const auto waiting = helpers_calls_.extract(ticket);
    lock.unlock();
    if (waiting) waiting.mapped()();
    return Json::object();
  }
  if (method != "grant" && method != "call")
    return fail(ErrorCode::refused, "unknown method " + text::one_line(method));
  const auto granted = guard_.grant(ticket);
  if (method == "grant") {
    if (!granted) return fail(ErrorCode::refused, "no such call is being judged");
    return Json{{"tool", granted->tool}, {"arguments", granted->arguments}};
  }
  // One that needs a verdict and differs from what was judged is refused like any other.
  return call_for_helper(ticket, {request.at("tool"), request.at("arguments")});
}

Result<Json> Server::call_for_helper(const std::string& ticket, const guard::Call& call) {
  const auto promise = std::make_shared<std::promise<rpc::Outcome>>();
  auto answered = promise->get_future();
  const Pending pending =
      call_tool({{"name", call.tool}, {"arguments", call.arguments}}, Json(), Style::handshake,
                [promise](rpc::Outcome outcome) { promise->set_value(std::move(outcome)); });
  std::unique_lock lock(mutex_);
  helpers_calls_[ticket] = [pending, promise] {
    if (pending.cancel())
      promise->set_value(tl::unexpected(rpc::RpcError{rpc::RpcError::refused, "cancelled"}));
  };
  lock.unlock();
  const rpc::Outcome outcome = answered.get();
  lock.lock();
  helpers_calls_.erase(ticket);
  if (!outcome) return fail(ErrorCode::refused, outcome.error().message);
  return *outcome;
}

}  // namespace paddock::mcp
