#pragma once

#include <list>
#include <mutex>
#include <paddock/runtime.hpp>
#include <thread>

#include "json/json.hpp"
#include "os/ipc/local_socket.hpp"

namespace paddock::control {

/// A request is one object, with `method` beside the arguments. The reply is the answer's fields, or `error`.
/// It blocks until then.
json::Json answer(Runtime& runtime, json::Json request);

/// The methods whose names begin so are for the host's hooks and plugins.
inline constexpr std::string_view helper_prefix = "helper/";
/// Answers one of those, given without that prefix. It may block.
using HelperMethods = std::function<Result<json::Json>(const std::string& method, const json::Json& request,
                                                       std::int64_t caller)>;

/// Lets the user's `paddock ps`, `follow`, `attach`, `stop` and `archive` reach a runtime.
///
/// Each caller has a thread, and gets only what it asks for, one line of JSON for another. Nothing is queued
/// for it, so a slow or dead one costs the runtime nothing.
class Server {
 public:
  static Result<std::unique_ptr<Server>> open(Runtime& runtime, HelperMethods helper_methods = {});
  Server(Runtime& runtime, std::unique_ptr<os::LocalListener> listener, HelperMethods helper_methods = {});
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  /// Shut the runtime down first, which ends the callers' waits.
  ~Server();

 private:
  struct Caller {
    std::unique_ptr<os::LocalStream> stream;  ///< Its own thread closes it, under the mutex, as it ends.
    std::thread thread;
  };

  void accept_callers();
  void serve(Caller& caller);
  json::Json answer_caller(const json::Json& request, std::int64_t caller);

  Runtime& runtime_;
  const HelperMethods helper_methods_;
  std::unique_ptr<os::LocalListener> listener_;
  std::mutex mutex_;
  std::list<Caller> callers_;  ///< The acceptor's, until it has ended.
  std::thread acceptor_;
};

}  // namespace paddock::control
