#include "control/server.hpp"

#include <array>

#include "json/lines.hpp"
#include "os/host/host.hpp"
#include "os/system/error.hpp"
#include "os/thread/thread.hpp"
#include "rpc/method.hpp"
#include "text/utf8.hpp"

namespace paddock::control {
namespace {

constexpr std::size_t most_callers = 64;

json::Json refusal(const std::string& why) { return {{"error", why}}; }

}  // namespace

json::Json answer(Runtime& runtime, json::Json request) try {
  const std::string name = request.at("method");
  const rpc::Method* const method = rpc::find_method(rpc::Audience::person, name);
  if (method == nullptr) return refusal("unknown method " + text::one_line(name));
  request.erase("method");
  json::Json reply;
  rpc::call(*method, std::move(request), {runtime, {}, {}, [&](Result<rpc::Answer> outcome) {
                                            reply = outcome ? std::move(outcome->fields)
                                                            : refusal(outcome.error().message);
                                          }});
  return reply;
} catch (const std::exception& error) {
  return refusal(error.what());
}

Result<std::unique_ptr<Server>> Server::open(Runtime& runtime, HelperMethods helper_methods) try {
  return os::LocalListener::open().map([&](std::unique_ptr<os::LocalListener> listener) {
    return std::make_unique<Server>(runtime, std::move(listener), std::move(helper_methods));
  });
} catch (const std::system_error& error) {
  return os::cannot("start a thread", error.code());
}

Server::Server(Runtime& runtime, std::unique_ptr<os::LocalListener> listener, HelperMethods helper_methods)
    : runtime_(runtime),
      helper_methods_(std::move(helper_methods)),
      listener_(std::move(listener)),
      acceptor_(os::start_thread([this] { accept_callers(); })) {}

Server::~Server() {
  listener_->shut();
  acceptor_.join();
  for (Caller& caller : callers_) {
    if (const std::lock_guard lock(mutex_); caller.stream) caller.stream->shut();
    caller.thread.join();
  }
}

void Server::accept_callers() {
  while (auto stream = listener_->accept()) {
    callers_.remove_if([this](Caller& caller) {
      if (const std::lock_guard lock(mutex_); caller.stream) return false;
      caller.thread.join();
      return true;
    });
    if (callers_.size() == most_callers) {
      stream->write(json::dump(refusal("too many watchers (limit: " + std::to_string(most_callers) + ")")) +
                    "\n");
      continue;
    }
    Caller& caller = callers_.emplace_back();
    caller.stream = std::move(stream);
    try {
      caller.thread = os::start_thread([this, &caller] { serve(caller); });
    } catch (const std::system_error&) {
      callers_.pop_back();
    }
  }
}

json::Json Server::answer_caller(const json::Json& request, std::int64_t caller) try {
  const std::string name = request.at("method");
  if (!helper_methods_ || !name.starts_with(helper_prefix)) return answer(runtime_, request);
  const auto reply = helper_methods_(name.substr(helper_prefix.size()), request, caller);
  return reply ? *reply : refusal(reply.error().message);
} catch (const std::exception& error) {
  return refusal(error.what());
}

void Server::serve(Caller& caller) {
  json::LineReader requests([&](const json::Line& line) {
    const bool whole = line.fault == json::Line::Fault::none;
    caller.stream->write(
        json::dump(whole ? answer_caller(line.value, caller.stream->peer()) : refusal(line.why)) + "\n");
  });
  std::array<char, 4096> buffer;
  for (std::string_view bytes; !(bytes = caller.stream->read(buffer, std::nullopt)).empty();)
    requests.feed(bytes);
  os::return_freed_memory();  // A list of all jobs takes more than the jobs do.
  const std::lock_guard lock(mutex_);
  caller.stream.reset();
}

}  // namespace paddock::control
