// An app's own processes, with raw streams and no owner.

#include "base/failure.hpp"
#include "base/limits.hpp"
#include "rpc/method.hpp"
#include "rpc/stream_modes.hpp"
#include "text/path.hpp"
#include "text/utf8.hpp"

namespace paddock::rpc {
namespace {

using Type = Parameter::Type;
using RangePtr = std::shared_ptr<Range>;

/// A process that has been launched, with its channels open.
struct Launched {
  Processes::Id id = 0;
  RangePtr range{};
  App* app = nullptr;
  std::function<void()> end_input{};

  /// Call it when the last status is about to be sent.
  void forget() const {
    app->processes.forget(id);
    if (end_input) end_input();
  }
};

Result<std::optional<int>> signal_in(const Arguments& arguments, const char* name) {
  if (!arguments.has(name)) return std::nullopt;
  if (const auto signal = parse_signal(arguments.text(name))) return signal;
  return fail(ErrorCode::invalid_argument,
              "this system has no signal '" + text::one_line(arguments.text(name)) + "'");
}

Result<Command> command_in(const Request& request) {
  const Arguments& arguments = request.arguments;
  Command command = request.command();
  command.preset = Preset::none;
  command.script = arguments.text("script");
  command.timeout = arguments.milliseconds("timeout_ms");
  command.grace = arguments.milliseconds("grace_ms");
  // The server's caps are the user's, and a request can only lower them.
  if (const auto cap = arguments.number("memory_bytes"))
    command.memory_bytes = std::min(*cap, command.memory_bytes.value_or(*cap));
  if (const auto cap = arguments.number("max_processes")) {
    const auto count = static_cast<std::uint32_t>(*cap);
    command.max_processes = std::min(count, command.max_processes.value_or(count));
  }
  return signal_in(arguments, "stop_signal").map([&](std::optional<int> signal) {
    command.stop_signal = signal;
    return std::move(command);
  });
}

Channels::Source piped(const RangePtr& range, Stream stream) {
  return {[=](std::size_t most, Callback<Result<std::string>> done) {
            range->read(stream, most, std::move(done));
          },
          [=] { range->close_output(stream); }};
}

Channels::Source collected(const RangePtr& range, Stream stream) {
  struct Kept {
    std::optional<std::string> bytes;
    std::size_t sent = 0;
  };
  return {[=, kept = std::make_shared<Kept>()](std::size_t most, const Callback<Result<std::string>>& done) {
            range->wait({}, [=](const Status& /*status*/) {
              if (!kept->bytes) kept->bytes = range->output(stream).bytes;
              std::string piece = kept->bytes->substr(kept->sent, most);
              kept->sent += piece.size();
              done(std::move(piece));
            });
          },
          [] {}};
}

Channels::Sink input_of(const RangePtr& range) {
  return {[=](std::string_view bytes) { return range->send(bytes); },
          [=](Callback<Result<void>> done) { range->flush_input(std::move(done)); },
          [=] { std::ignore = range->close_input(); }};
}

Result<Launched> launch(const Request& request, std::optional<Duration> default_linger) {
  App& app = *request.app;
  Launched launched{.id = *request.arguments.number("id"), .app = &app};
  if (app.processes.find(launched.id))
    return fail(ErrorCode::invalid_argument, "a process with this id is in progress");
  const auto command = command_in(request);
  if (!command) return fail(command.error());
  std::vector<AskedStream> streams;
  std::vector<Channel> channels;
  for (const auto which : {os::StandardStream::in, os::StandardStream::out, os::StandardStream::err}) {
    auto asked = read_stream(request.arguments, which, app);
    if (!asked) return fail(asked.error());
    if (asked->channel) channels.push_back(*asked->channel);
    streams.push_back(std::move(*asked));
  }
  if (auto free = app.channels.check_free(channels); !free) return fail(free.error());

  const auto linger = request.arguments.milliseconds("linger_ms");
  auto range = request.runtime.launch(*command, {.in = streams[0].mode,
                                                 .out = streams[1].mode,
                                                 .err = streams[2].mode,
                                                 .linger = linger ? linger : default_linger});
  app.passed.clear();  // Before any answer, after which the client may count on a lock or a pipe being free.
  if (!range) return fail(range.error());
  launched.range = std::make_shared<Range>(std::move(*range));
  app.processes.add(launched.id, launched.range);
  if (streams[0].channel)
    launched.end_input = app.channels.open(*streams[0].channel, input_of(launched.range));
  for (const auto& [stream, asked] : {std::pair(Stream::out, streams[1]), {Stream::err, streams[2]}}) {
    if (!asked.channel) continue;
    const auto source = std::holds_alternative<stream::Pipe>(asked.mode) ? piped : collected;
    app.channels.open(*asked.channel, source(launched.range, stream));
  }
  return launched;
}

Json exit_of(const Status& status) {
  if (status.signal) return {{"signal", signal_name(*status.signal)}, {"signal_number", *status.signal}};
  return status.exit_code ? Json{{"exit_code", *status.exit_code}} : Json::object();
}

Json describe_process(const Range& range, const Status& status) {
  Json fields = exit_of(status);
  json::add_outcome(fields, status);
  fields["state"] = name(status.state);
  if (status.cause) fields["cause"] = name(*status.cause);
  fields["wall_ms"] = status.wall.count();
  if (status.settled()) fields["cpu_ms"] = status.cpu.count();
  for (const auto& [stream, field] :
       {std::pair(Stream::out, "stdout_dropped_bytes"), {Stream::err, "stderr_dropped_bytes"}}) {
    if (const auto dropped = range.dropped_bytes(stream)) fields[field] = dropped;
  }
  return fields;
}

/// Tells of the command's exit, and then of the range's end.
void follow(const Launched& process, const decltype(Request::notify)& notify) {
  const auto tell = [=](const char* method, Json news) {
    news["id"] = process.id;
    notify(method, std::move(news));
  };
  process.range->wait({.event = Event::exit}, [=](const Status& at_exit) {
    if (Json exit = exit_of(at_exit); !exit.empty()) tell("process/exited", std::move(exit));
    process.range->wait({}, [=](const Status& status) {
      process.forget();
      tell("process/settled", describe_process(*process.range, status));
    });
  });
}

Pending start_process(const Request& request) {
  const auto launched = launch(request, std::nullopt);
  if (!launched) return request.conclude(fail(launched.error()));
  launched->range->started(
      [process = *launched, answer = request.answer, notify = request.notify](const Result<void>& started) {
        if (!started) {
          process.forget();
          return answer(fail(started.error()));
        }
        const std::int64_t pid = process.range->pid();
        answer(pid == 0 ? Answer() : Answer{{{"pid", pid}}});
        follow(process, notify);
      });
  return {};
}

Pending run_process(const Request& request) {
  const auto launched = launch(request, leftover_time);
  if (!launched) return request.conclude(fail(launched.error()));
  launched->range->wait({}, [process = *launched, answer = request.answer](const Status& status) {
    process.forget();
    answer(process.range->started().map([&] { return Answer{describe_process(*process.range, status)}; }));
  });
  return {};
}

RangePtr named_range(const Request& request) {
  return request.app->processes.find(*request.arguments.number("id"));
}

Pending signal_process(const Request& request) {
  const RangePtr range = named_range(request);
  return request.conclude(signal_in(request.arguments, "signal")
                              .and_then([&](std::optional<int> signal) {
                                return range ? range->signal(*signal)
                                             : fail(ErrorCode::refused, "the command has exited");
                              })
                              .map([] { return Answer(); }));
}

Pending stop_range(const Request& request) {
  if (const RangePtr range = named_range(request)) range->stop(request.arguments.text("reason", "stopped"));
  return request.conclude(Answer());
}

Pending process_status(const Request& request) {
  const RangePtr range = named_range(request);
  if (!range) return request.conclude(fail(ErrorCode::unknown_id, "no process with this id is in progress"));
  range->processes([range, answer = request.answer](const std::vector<Process>& members) {
    range->wait({.timeout = Duration(0)}, [=](const Status& status) {
      Json fields = describe_process(*range, status);
      fields["processes"] = json::describe(members);
      answer(Answer{std::move(fields)});
    });
  });
  return {};
}

}  // namespace

std::vector<Method> process_methods() {
  const Parameter id{.name = "id", .type = Type::number, .required = true};
  const Parameters command{id,
                           {"argv", Type::argv},
                           {"script"},
                           {"cwd"},
                           {"env", Type::environment},
                           {"replace_env", Type::flag},
                           {"stdin", Type::object},
                           {"stdout", Type::object},
                           {"stderr", Type::object},
                           {"timeout_ms", Type::number},
                           {"grace_ms", Type::number},
                           {"linger_ms", Type::number},
                           {"stop_signal"},
                           {.name = "memory_bytes", .type = Type::number, .least = 1},
                           {.name = "max_processes", .type = Type::number, .least = 1, .most = UINT32_MAX}};
  return {
      {.name = "process/start", .parameters = command, .handle = start_process},
      {.name = "process/run", .parameters = command, .handle = run_process},
      {.name = "process/signal",
       .parameters = {id, {.name = "signal", .required = true}},
       .handle = signal_process},
      {.name = "process/stop", .parameters = {id, {"reason"}}, .handle = stop_range},
      {.name = "process/status", .parameters = {id}, .handle = process_status},
  };
}

}  // namespace paddock::rpc
