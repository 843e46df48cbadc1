#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <paddock/callback.hpp>
#include <paddock/error.hpp>
#include <thread>

#include "json/lines.hpp"
#include "os/thread/serial_queue.hpp"

namespace paddock::rpc {

using json::Json;

struct RpcError {
  static constexpr int parse_error = -32700;
  static constexpr int invalid_request = -32600;
  static constexpr int method_not_found = -32601;
  static constexpr int invalid_params = -32602;
  static constexpr int internal_error = -32603;
  /// Our own, outside the range that JSON-RPC reserves.
  static constexpr int refused = 1000;

  int code = internal_error;
  std::string message{};
  Json data{};
};
using Outcome = tl::expected<Json, RpcError>;

/// JSON-RPC with MCP's cancellation and progress.
///
/// One thread feeds it. All writing happens on the outbox, which is also the runtime's executor: a client
/// that stops reading blocks nothing else, and a read takes its output only when its reply is next to be
/// written.
class Connection {
 public:
  /// Call it once, from the outbox or before the handler returns.
  using Respond = std::function<void(Outcome)>;
  using Handler = std::function<Pending(const std::string& method, Json parameters, Respond respond)>;

  Connection(os::SerialQueue& outbox, std::function<void(std::string_view)> write, Handler handler);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  /// Drains the outbox.
  ~Connection();

  void feed(std::string_view bytes) { lines_.feed(bytes); }
  /// In place of `feed`, where messages come in frames. `finish` ends each.
  void add_to_message(std::string_view bytes) { lines_.add(bytes); }
  void finish() { lines_.finish(); }
  /// In MCP, a call that is cancelled in time gets no answer.
  void answer_cancelled_calls() { answers_cancelled_ = true; }
  /// Only one revision of the protocol has them.
  void allow_batches(bool allowed) { batches_allowed_ = allowed; }

  /// Call it from the outbox.
  void notify(const std::string& method, Json parameters);

 private:
  /// Where a response goes. Called from the outbox.
  using Sink = std::function<void(Json)>;

  struct OpenCall {
    Sink sink;
    Pending pending{};
    Json progress_token{};
    std::uint64_t ticks = 0;
  };

  void on_line(json::Line line);
  void on_batch(Json messages);
  void on_message(Json message, const Sink& sink);
  void call(const Json& id, const std::string& method, Json parameters, const Sink& sink);
  /// Null if the call is not open.
  Sink close_call(const std::string& key);
  void cancel(const Json& id);
  void later(const Sink& sink, Json response);
  void send(const Json& message);
  void want_progress();
  void run_ticker();
  void send_progress();

  os::SerialQueue& outbox_;
  std::function<void(std::string_view)> write_;
  Handler handler_;
  json::LineReader lines_;
  bool batches_allowed_ = false;
  bool answers_cancelled_ = false;

  std::mutex mutex_;  ///< For all below.
  std::map<std::string, OpenCall> open_;
  std::size_t wanting_progress_ = 0;
  bool progress_queued_ = false;
  bool closing_ = false;
  std::condition_variable ticker_news_;
  std::thread ticker_;
};

}  // namespace paddock::rpc
