#include "rpc/connection.hpp"

#include "os/thread/thread.hpp"

namespace paddock::rpc {
namespace {

constexpr std::size_t most_open_calls = 10'000;

bool is_id(const Json& value) { return value.is_string() || value.is_number(); }

Json id_of(const Json& message) {
  return message.is_object() && message.contains("id") && is_id(message["id"]) ? message["id"] : Json();
}

Json response(const Json& id, Outcome outcome) {
  Json message{{"jsonrpc", "2.0"}};
  if (!id.is_null()) message["id"] = id;  // JSON-RPC would have a null here, which MCP's schemas reject.
  if (outcome) {
    message["result"] = std::move(*outcome);
    return message;
  }
  message["error"] = {{"code", outcome.error().code}, {"message", outcome.error().message}};
  if (!outcome.error().data.is_null()) message["error"]["data"] = outcome.error().data;
  return message;
}

Json error(const Json& id, int code, std::string message) {
  return response(id, tl::unexpected(RpcError{code, std::move(message)}));
}

Json progress_token(const Json& parameters) {
  const auto meta = parameters.find("_meta");
  if (meta == parameters.end() || !meta->contains("progressToken")) return {};
  return is_id((*meta)["progressToken"]) ? (*meta)["progressToken"] : Json();
}

}  // namespace

Connection::Connection(os::SerialQueue& outbox, std::function<void(std::string_view)> write, Handler handler)
    : outbox_(outbox),
      write_(std::move(write)),
      handler_(std::move(handler)),
      lines_([this](json::Line line) { on_line(std::move(line)); }) {}

Connection::~Connection() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    ticker_news_.notify_one();
  }
  if (ticker_.joinable()) ticker_.join();
  open_.clear();
  outbox_.drain();
}

void Connection::on_line(json::Line line) {
  const Sink direct = [this](const Json& message) { send(message); };
  if (line.fault != json::Line::Fault::none) {
    const bool malformed = line.fault == json::Line::Fault::malformed;
    later(direct,
          error(id_of(line.value), malformed ? RpcError::parse_error : RpcError::invalid_request, line.why));
  } else if (batches_allowed_ && line.value.is_array() && !line.value.empty()) {
    on_batch(std::move(line.value));
  } else {
    on_message(std::move(line.value), direct);
  }
}

void Connection::on_batch(Json messages) {
  // The responses go out together, once no call holds the sink any more.
  const std::shared_ptr<Json> responses(new Json(Json::array()), [this](Json* all) {
    outbox_.post([this, complete = std::shared_ptr<Json>(all)] {
      if (!complete->empty()) send(*complete);
    });
  });
  for (Json& message : messages) {
    on_message(std::move(message), [responses](Json one) { responses->push_back(std::move(one)); });
  }
}

void Connection::on_message(Json message, const Sink& sink) {
  const Json id = id_of(message);
  const auto refuse = [&](int code, const char* why) { later(sink, error(id, code, why)); };
  if (!message.is_object()) return refuse(RpcError::invalid_request, "a message must be an object");
  if (!message.contains("method") && (message.contains("result") || message.contains("error"))) return;
  if (message["jsonrpc"] != "2.0" || !message["method"].is_string()) {
    return refuse(RpcError::invalid_request, "a request needs jsonrpc \"2.0\" and a method");
  }
  const std::string method = message["method"];
  Json& parameters = message["params"];
  if (!message.contains("id")) {
    if (method == "notifications/cancelled" && parameters.is_object()) cancel(parameters["requestId"]);
    return;
  }
  if (id.is_null()) return refuse(RpcError::invalid_request, "an id must be a string or a number");
  if (parameters.is_null()) parameters = Json::object();
  if (!parameters.is_object()) return refuse(RpcError::invalid_params, "params must be an object");
  call(id, method, std::move(parameters), sink);
}

void Connection::call(const Json& id, const std::string& method, Json parameters, const Sink& sink) {
  const std::string key = json::dump(id);
  std::unique_lock lock(mutex_);
  if (open_.size() >= most_open_calls) {
    return later(sink, error(id, RpcError::invalid_request, "too many calls in progress (limit: 10000)"));
  }
  const auto [entry, is_new] =
      open_.emplace(key, OpenCall{.sink = sink, .progress_token = progress_token(parameters)});
  if (!is_new) return later(sink, error(id, RpcError::invalid_request, "a call with this id is in progress"));
  if (!entry->second.progress_token.is_null()) want_progress();
  lock.unlock();

  const Respond respond = [this, id, key, feeder = std::this_thread::get_id()](Outcome outcome) {
    const auto finished = close_call(key);
    if (!finished) return;
    if (std::this_thread::get_id() == feeder) return later(finished, response(id, std::move(outcome)));
    finished(response(id, std::move(outcome)));
  };
  try {
    const Pending pending = handler_(method, std::move(parameters), respond);
    const std::lock_guard relock(mutex_);
    if (const auto open = open_.find(key); open != open_.end()) open->second.pending = pending;
  } catch (const std::exception& failure) {
    respond(tl::unexpected(RpcError{RpcError::internal_error, failure.what()}));
  }
}

void Connection::want_progress() try {
  if (wanting_progress_++ == 0) ticker_news_.notify_one();
  if (!ticker_.joinable()) ticker_ = os::start_thread([this] { run_ticker(); });
} catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
  // The machine is out of threads. The call, which may be the stop that frees some, goes on without progress.
}

Connection::Sink Connection::close_call(const std::string& key) {
  const std::lock_guard lock(mutex_);
  auto node = open_.extract(key);
  if (node.empty()) return nullptr;
  if (!node.mapped().progress_token.is_null()) --wanting_progress_;
  return std::move(node.mapped().sink);
}

void Connection::cancel(const Json& id) {
  const std::string key = json::dump(id);
  std::unique_lock lock(mutex_);
  const auto open = open_.find(key);
  if (open == open_.end()) return;
  const Pending pending = open->second.pending;
  lock.unlock();
  // If it comes too late, the output has been taken, and the reply had better carry it.
  const Sink sink = pending.cancel() ? close_call(key) : nullptr;
  if (!sink || !answers_cancelled_) return;
  later(sink,
        response(id, tl::unexpected(RpcError{RpcError::refused, "cancelled", {{"code", "cancelled"}}})));
}

void Connection::later(const Sink& sink, Json response) {
  outbox_.post([sink, response = std::move(response)]() mutable { sink(std::move(response)); });
}

void Connection::notify(const std::string& method, Json parameters) {
  send({{"jsonrpc", "2.0"}, {"method", method}, {"params", std::move(parameters)}});
}

void Connection::send(const Json& message) { write_(json::dump(message) + "\n"); }

void Connection::run_ticker() {
  std::unique_lock lock(mutex_);
  while (true) {
    ticker_news_.wait(lock, [&] { return closing_ || wanting_progress_ != 0; });
    if (ticker_news_.wait_for(lock, std::chrono::seconds(1), [&] { return closing_; })) return;
    if (wanting_progress_ != 0 && !std::exchange(progress_queued_, true))
      outbox_.post([this] { send_progress(); });
  }
}

void Connection::send_progress() {
  std::vector<Json> reports;
  {
    const std::lock_guard lock(mutex_);
    progress_queued_ = false;
    for (auto& [key, open] : open_) {
      if (open.progress_token.is_null()) continue;
      reports.push_back({{"progressToken", open.progress_token}, {"progress", ++open.ticks}});
    }
  }
  for (Json& report : reports) notify("notifications/progress", std::move(report));
}

}  // namespace paddock::rpc
