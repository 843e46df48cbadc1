// What `paddock ps`, `follow`, `attach`, `stop`, `wait` and `archive`, and the hooks, ask of a server. Any
// change needs a new `person_version`.

#include <algorithm>
#include <future>
#include <variant>

#include "base/failure.hpp"
#include "base/overloaded.hpp"
#include "os/process/process.hpp"
#include "rpc/method.hpp"
#include "text/path.hpp"

namespace paddock::rpc {
namespace {

/// The longest that `follow` and `frame` wait. It is how soon the thread of a caller that has died is freed.
constexpr Duration longest_poll = std::chrono::seconds(10);

// Work as `paddock ps --json` shows it.

Json with_origin(Json row, const std::string& owner, const std::filesystem::path& folder,
                 const Status& status) {
  const auto age = std::chrono::system_clock::now() - status.started_at;
  row["owner"] = owner;
  row["age_ms"] = std::max(std::chrono::duration_cast<Duration>(age), Duration(0)).count();
  if (!folder.empty()) row["cwd"] = text::from_path(folder);
  return row;
}

Json row(const JobInfo& job) {
  Json fields = with_origin(json::describe(job), job.owner, job.cwd, job.status);
  fields["command"] = job.command;
  // A terminal that is known only from the ledger has no screen, and so comes as a job. Its kind is reserved.
  if (!job.id.starts_with("term-")) return fields;
  fields.erase("job_id");
  fields["terminal_id"] = job.id;
  if (job.status.state == State::running) fields.update({{"state", "open"}, {"activity", "unknown"}});
  if (job.status.confirmed_empty) fields["state"] = "closed";
  return fields;
}

Json row(const TerminalInfo& terminal) {
  // A shell moves about.
  const auto present = terminal.range.pid ? os::folder_of(*terminal.range.pid) : "";
  Json fields = with_origin(json::describe(terminal), terminal.owner,
                            present.empty() ? terminal.cwd : present, terminal.range);
  fields["command"] = terminal.command;
  return fields;
}

using Work = std::variant<Job, Terminal>;

Result<Work> work_in(const Request& request) {
  const std::string id = request.arguments.text("id");
  if (auto terminal = request.runtime.terminal(id)) return *terminal;
  return request.runtime.job(id).and_then([](Job job) -> Result<Work> {
    // The ledger answers for it now.
    if (job.info().status.state == State::kept)
      return fail(ErrorCode::unknown_id, job.id() + " has been kept");
    return Work(std::move(job));
  });
}

Result<Json> hello(const Request& request) {
  const auto work = work_in(request);
  Json reply{{"pid", os::own_pid()}, {"version", person_version}, {"has", work.has_value()}};
  if (work) reply["kind"] = std::holds_alternative<Terminal>(*work) ? "terminal" : "job";
  return reply;
}

Result<Json> list_all(const Request& request) {
  Json reply{{"jobs", Json::array()}, {"commands", Json::array()}, {"terminals", Json::array()}};
  // First, so that one which becomes a job meanwhile is not missed.
  const std::vector<Job> commands = request.runtime.foreground_commands();
  const std::vector<Job> jobs = request.runtime.jobs();
  for (const Job& job : jobs) {
    Json entry = row(job.info());
    if (entry["state"] == name(State::kept)) continue;
    reply[entry.contains("terminal_id") ? "terminals" : "jobs"].push_back(std::move(entry));
  }
  for (const Job& command : commands) {
    const JobInfo info = command.info();
    if (info.status.settled() || std::ranges::find(jobs, info.id, &Job::id) != jobs.end()) continue;
    Json& entry = reply["commands"].emplace_back(row(info));
    entry.update({{"label", info.label}, {"processes", json::describe_tree(command.processes())}});
  }
  for (const Terminal& terminal : request.runtime.terminals()) {
    Json& entry = reply["terminals"].emplace_back(row(terminal.info()));
    if (const auto waiting = terminal.waiting_for_input()) entry["waiting_for_input"] = *waiting;
  }
  return reply;
}

Result<Json> list_processes(const Request& request) {
  return work_in(request).map([](const Work& work) {
    return Json{{"processes",
                 json::describe_tree(std::visit([](const auto& one) { return one.processes(); }, work))}};
  });
}

/// Whether its owner has been told of its end, or has brought that about.
bool end_is_known(const JobInfo& job) {
  const auto cause = job.status.cause;
  return job.end_seen || job.status.state == State::kept ||
         (cause == StopCause::request && job.status.persons_stop != PersonsStop::whole) ||
         cause == StopCause::archive || cause == StopCause::shutdown;
}

Result<Json> await_job(const Request& request) {
  constexpr std::size_t lines_shown = 20;
  return request.runtime.job(request.arguments.text("id")).map([](const Job& job) {
    const JobInfo info = job.wait(longest_poll);
    Json reply = row(info);
    if (info.status.settled() || info.status.phase == Phase::unconfirmed)
      reply["last_lines"] = job.last_lines(lines_shown);
    return reply;
  });
}

/// For a job that has ended. A call of the owner's may have been waiting for that too. Its reply is then in
/// the executor's queue, so the question goes to the back of that queue.
Result<Json> ask_whether_known(const Request& request) {
  return request.runtime.job(request.arguments.text("id")).map([](const Job& job) {
    const auto turn = std::make_shared<std::promise<void>>();
    const auto come = turn->get_future();
    job.wait(Duration(0), [turn](const JobInfo& /*info*/) { turn->set_value(); });
    come.wait_for(std::chrono::seconds(1));  // The queue stands still while the client reads nothing.
    return Json{{"known", end_is_known(job.info())}};
  });
}

Result<Json> next_output(const Request& request) {
  return request.runtime.job(request.arguments.text("id")).map([&](const Job& job) {
    return json::describe(job.read({.wait = longest_poll,
                                    .until_output = true,
                                    .offset = request.arguments.number("offset"),
                                    .max_bytes = std::size_t{256} << 10}));
  });
}

Result<Json> next_frame(const Request& request) {
  return request.runtime.terminal(request.arguments.text("id")).map([&](const Terminal& terminal) {
    const Frame shown = terminal.frame(*request.arguments.number("after"), longest_poll);
    return Json{{"number", shown.number},
                {"repaint", shown.repaint},
                {"cols", shown.cols},
                {"rows", shown.rows},
                {"last", shown.last}};
  });
}

Result<Json> type_keys(const Request& request) {
  return request.runtime.terminal(request.arguments.text("id"))
      .and_then([&](const Terminal& terminal) { return terminal.type(request.arguments.bytes("bytes")); })
      .map([] { return Json::object(); });
}

Result<Json> stop_work(const Request& request) {
  return work_in(request).map([](const Work& work) {
    return std::visit(
        Overloaded{[](const Terminal& terminal) { return row(terminal.close(Requester::person)); },
                   [](const Job& job) {
                     job.stop({}, Requester::person);
                     return row(job.wait());
                   }},
        work);
  });
}

Result<Json> keep_job(const Request& request) {
  return work_in(request).and_then([](const Work& work) -> Result<Json> {
    const Job* const job = std::get_if<Job>(&work);
    if (job == nullptr)
      return fail(ErrorCode::refused, "a terminal cannot be kept, since its server holds its screen");
    return job->keep().map([] { return Json::object(); });
  });
}

/// The size of the range that has the process, or 0.
Result<Json> find_process(const Request& request) {
  const auto pid = static_cast<std::int64_t>(*request.arguments.number("pid"));
  std::size_t size = 0;
  const auto look_in = [&](const auto& all) {
    for (auto work = all.begin(); work != all.end() && size == 0; ++work) {
      const std::vector<Process> members = work->processes();
      if (std::ranges::count(members, pid, &Process::pid) != 0) size = members.size();
    }
  };
  look_in(request.runtime.foreground_commands());
  look_in(request.runtime.jobs());
  look_in(request.runtime.terminals());
  return Json{{"range_size", size}};
}

Result<Json> stop_process(const Request& request) {
  const auto pid = static_cast<std::int64_t>(*request.arguments.number("pid"));
  const auto stopped = request.runtime.stop_process(pid, Requester::person);
  if (!stopped) return Json{{"has", false}};
  return Json{{"has", true},
              {"gone", json::describe(stopped->gone)},
              {"remaining", json::describe(stopped->remaining)}};
}

Result<Json> archive_owner(const Request& request) {
  const std::string owner = request.arguments.text("owner");
  const std::vector<Terminal> terminals = request.runtime.terminals(owner);
  Json stopped = Json::array();
  for (const JobInfo& job : request.runtime.archive(owner)) {
    // A terminal that would not go is among these too.
    if (std::ranges::find(terminals, job.id, &Terminal::id) == terminals.end()) stopped.push_back(row(job));
  }
  for (const Terminal& terminal : terminals) stopped.push_back(row(terminal.info()));
  return Json{{"stopped", std::move(stopped)}};
}

/// As `archive`, for a hook that must not hold up its agent: it returns once the stop has begun. A command of
/// `paddock-shell` that still runs is the agent's to end, since the agent is following it.
Result<Json> close_chat(const Request& request) {
  const std::string owner = request.arguments.text("owner");
  if (!request.runtime.jobs(owner).empty() || !request.runtime.terminals(owner).empty())
    request.runtime.archive(owner, [](const std::vector<JobInfo>& /*stopped*/) {});
  return Json::object();
}

template <Result<Json> (*Handle)(const Request&)>
Pending blocking(const Request& request) {
  return request.conclude(Handle(request).map([](Json fields) { return Answer{std::move(fields)}; }));
}

}  // namespace

std::vector<Method> person_methods() {
  const auto required = [](std::string_view name, Parameter::Type type = Parameter::Type::text) {
    return Parameter{.name = name, .type = type, .required = true};
  };
  const Parameter id = required("id");
  return {
      {.name = "hello", .parameters = {{"id"}}, .handle = blocking<hello>},
      {.name = "list", .handle = blocking<list_all>},
      {.name = "processes", .parameters = {id}, .handle = blocking<list_processes>},
      {.name = "follow",
       .parameters = {id, required("offset", Parameter::Type::number)},
       .handle = blocking<next_output>},
      {.name = "frame",
       .parameters = {id, required("after", Parameter::Type::number)},
       .handle = blocking<next_frame>},
      {.name = "type",
       .parameters = {id, required("bytes", Parameter::Type::bytes)},
       .handle = blocking<type_keys>},
      {.name = "stop", .parameters = {id}, .handle = blocking<stop_work>},
      {.name = "keep", .parameters = {id}, .handle = blocking<keep_job>},
      {.name = "find_process",
       .parameters = {required("pid", Parameter::Type::number)},
       .handle = blocking<find_process>},
      {.name = "stop_process",
       .parameters = {required("pid", Parameter::Type::number)},
       .handle = blocking<stop_process>},
      {.name = "wait", .parameters = {id}, .handle = blocking<await_job>},
      {.name = "known", .parameters = {id}, .handle = blocking<ask_whether_known>},
      {.name = "close_chat", .parameters = {required("owner")}, .handle = blocking<close_chat>},
      {.name = "archive", .parameters = {required("owner")}, .handle = blocking<archive_owner>},
  };
}

}  // namespace paddock::rpc
