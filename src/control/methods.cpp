#include "control/methods.hpp"

#include <map>

#include "os/process/process.hpp"
#include "text/utf8.hpp"

namespace paddock::control {
namespace {

using json::Json;

Json with_origin(Json row, const std::string& owner, const Status& status) {
  const auto age = std::chrono::system_clock::now() - status.started_at;
  row["owner"] = owner;
  row["age_ms"] = std::max(std::chrono::duration_cast<Duration>(age), Duration(0)).count();
  return row;
}

Json row(const JobInfo& job) { return with_origin(json::describe(job), job.owner, job.status); }
Json row(const TerminalInfo& terminal) {
  return with_origin(json::describe(terminal), terminal.owner, terminal.range);
}

bool names_terminal(const Json& request) { return request.at("id").get<std::string>().starts_with("term-"); }

Result<Json> hello(Runtime& runtime, const Json& request) {
  const std::string id = request.value("id", "");
  return Json{{"pid", os::own_pid()}, {"has", runtime.job(id) || runtime.terminal(id)}};
}

Result<Json> list(Runtime& runtime, const Json& /*request*/) {
  Json reply{{"jobs", Json::array()}, {"terminals", Json::array()}};
  for (const Job& job : runtime.jobs()) reply["jobs"].push_back(row(job.info()));
  for (const Terminal& terminal : runtime.terminals()) reply["terminals"].push_back(row(terminal.info()));
  return reply;
}

Result<Json> processes(Runtime& runtime, const Json& request) {
  const auto describe = [](const auto& work) {
    Json reply{{"processes", Json::array()}};
    for (const Process& process : work.processes()) {
      reply["processes"].push_back({{"pid", process.pid},
                                    {"parent", process.parent},
                                    {"command", process.command},
                                    {"memory_bytes", process.memory_bytes},
                                    {"cpu_ms", process.cpu.count()}});
    }
    return reply;
  };
  return names_terminal(request) ? runtime.terminal(request.at("id")).map(describe)
                                 : runtime.job(request.at("id")).map(describe);
}

Result<Json> follow(Runtime& runtime, const Json& request) {
  return runtime.job(request.at("id")).map([&](const Job& job) {
    return json::describe(job.read({.wait = longest_poll,
                                    .until_output = true,
                                    .offset = request.at("offset").get<std::uint64_t>(),
                                    .max_bytes = std::size_t{256} << 10}));
  });
}

Result<Json> frame(Runtime& runtime, const Json& request) {
  return runtime.terminal(request.at("id")).map([&](const Terminal& terminal) {
    const Frame shown = terminal.frame(request.at("after"), longest_poll);
    return Json{{"number", shown.number},
                {"repaint", shown.repaint},
                {"cols", shown.cols},
                {"rows", shown.rows},
                {"last", shown.last}};
  });
}

Result<Json> type(Runtime& runtime, const Json& request) {
  // As numbers, because keys need not be whole characters of UTF-8.
  const std::vector<char> bytes = request.at("bytes");
  return runtime.terminal(request.at("id"))
      .and_then([&](const Terminal& terminal) { return terminal.type({bytes.data(), bytes.size()}); })
      .map([] { return Json::object(); });
}

Result<Json> stop(Runtime& runtime, const Json& request) {
  if (names_terminal(request)) {
    return runtime.terminal(request.at("id")).map([](const Terminal& terminal) {
      return row(terminal.close());
    });
  }
  return runtime.job(request.at("id")).map([](const Job& job) {
    job.stop();
    return row(job.wait());
  });
}

Result<Json> archive(Runtime& runtime, const Json& request) {
  const std::string owner = request.at("owner");
  const std::vector<Terminal> terminals = runtime.terminals(owner);
  Json stopped = Json::array();
  for (const JobInfo& job : runtime.archive(owner)) {
    if (!job.id.starts_with("term-")) stopped.push_back(row(job));
  }
  for (const Terminal& terminal : terminals) stopped.push_back(row(terminal.info()));
  return Json{{"stopped", std::move(stopped)}};
}

}  // namespace

Json answer(Runtime& runtime, const Json& request) try {
  static const std::map<std::string, Result<Json> (*)(Runtime&, const Json&)> methods{
      {"hello", hello}, {"list", list}, {"processes", processes}, {"follow", follow},
      {"frame", frame}, {"type", type}, {"stop", stop},           {"archive", archive}};
  const std::string name = request.at("method");
  const auto method = methods.find(name);
  if (method == methods.end()) return refusal("unknown method " + text::one_line(name));
  auto reply = method->second(runtime, request);
  return reply ? std::move(*reply) : refusal(reply.error().message);
} catch (const std::exception& error) {
  return refusal(error.what());
}

}  // namespace paddock::control
