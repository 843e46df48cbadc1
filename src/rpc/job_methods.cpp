#include <algorithm>

#include "base/failure.hpp"
#include "rpc/method.hpp"
#include "rpc/terminal_wording.hpp"
#include "rpc/wording.hpp"

namespace paddock::rpc {
namespace {

using std::chrono::seconds;
using Type = Parameter::Type;

/// Nobody is there to page, edit or answer. A group is left alone if the caller sets its general variables.
void turn_off_interaction(Environment& env) {
  const Environment chosen = env;
  if (!chosen.contains("PAGER")) {
    for (const char* pager : {"PAGER", "GIT_PAGER", "GH_PAGER", "MANPAGER", "SYSTEMD_PAGER"})
      env.try_emplace(pager, "cat");
  }
  if (!chosen.contains("EDITOR") && !chosen.contains("VISUAL")) {
    // Git goes on with the message that it has, as a rebase needs. Other programs learn that nothing was
    // edited.
    env.insert({{"GIT_EDITOR", "true"}, {"EDITOR", "false"}, {"VISUAL", "false"}});
  }
  env.insert({{"GIT_TERMINAL_PROMPT", "0"}, {"GCM_INTERACTIVE", "never"}});
}

std::vector<std::string> id_if_settled(const JobInfo& job) {
  return job.status.settled() ? std::vector{job.id} : std::vector<std::string>();
}

Answer answer_with(const JobReply& reply, bool by_offset) {
  return {json::describe(reply), reply.output.text, wording::job_reply(reply, by_offset),
          id_if_settled(reply)};
}

Pending run(const Request& request) {
  const Arguments& arguments = request.arguments;
  Command command = request.command();
  command.script = arguments.text("command");
  if (command.script.empty() == command.argv.empty()) {
    return request.conclude(fail(ErrorCode::invalid_argument, "give either 'command' or 'argv'"));
  }
  turn_off_interaction(command.env);
  if (arguments.has("stdin")) command.input = arguments.text("stdin");
  if (arguments.number("timeout_ms") > 0U) command.timeout = arguments.milliseconds("timeout_ms");
  if (const auto megabytes = arguments.number("memory_mb")) {
    // The server's cap is the user's, and a model cannot raise it.
    command.memory_bytes = std::min(*megabytes << 20, command.memory_bytes.value_or(*megabytes << 20));
  }
  const bool background = arguments.flag("background", false);
  const ReadOptions read = request.read_options(seconds(background ? 0 : 10));
  const RunOptions options{.background = background,
                           .wait = read.wait,
                           .until = read.until,
                           .max_bytes = read.max_bytes,
                           .label = arguments.text("label"),
                           .wait_without_place = request.settings.max_wait};
  return request.runtime.run(
      request.owner, command, options, [answer = request.answer](const Result<JobReply>& result) {
        answer(result.map([](const JobReply& reply) { return answer_with(reply, false); }));
      });
}

Pending job_read(const Request& request) {
  const auto job = request.runtime.job(request.owner, request.arguments.text("job_id"));
  if (!job) return request.conclude(fail(job.error()));
  return job->read(request.read_options(seconds(0)),
                   [answer = request.answer, by_offset = request.arguments.has("offset")](
                       const JobReply& reply) { answer(answer_with(reply, by_offset)); });
}

Pending job_stop(const Request& request) {
  const auto job = request.runtime.job(request.owner, request.arguments.text("job_id"));
  if (!job) return request.conclude(fail(job.error()));
  job->stop(request.arguments.text("reason"));
  return job->wait(request.wait(seconds(5)), [answer = request.answer](const JobInfo& info) {
    Json fields = json::describe(info);
    fields["wait"] = name(info.status.settled() ? WaitEnd::finished : WaitEnd::elapsed);
    const std::string next = info.status.settled() ? "" : "job_read with wait_ms waits for its end";
    answer(
        Answer{std::move(fields), "", wording::sentences({wording::job(info), next}), id_if_settled(info)});
  });
}

Answer listing(const std::vector<Job>& jobs, const std::vector<Terminal>& terminals) {
  Answer answer{{{"jobs", Json::array()}, {"terminals", Json::array()}}};
  for (const Job& job : jobs) {
    const JobInfo info = job.info();
    answer.fields["jobs"].push_back(json::describe(info));
    answer.output += wording::job(info) + (info.label.empty() ? "" : ": " + info.label) + "\n";
    if (info.status.settled()) answer.settled_jobs.push_back(info.id);
  }
  for (const Terminal& terminal : terminals) {
    const TerminalInfo info = terminal.info();
    answer.fields["terminals"].push_back(json::describe(info));
    answer.output += wording::terminal(info) + ": " + info.label + "\n";
  }
  answer.status = "jobs: " + std::to_string(answer.fields["jobs"].size()) +
                  ", terminals: " + std::to_string(answer.fields["terminals"].size());
  return answer;
}

Pending list(const Request& request) {
  return request.runtime.jobs(request.owner,
                              [answer = request.answer, terminals = request.runtime.terminals(request.owner)](
                                  const std::vector<Job>& jobs) { answer(listing(jobs, terminals)); });
}

}  // namespace

std::vector<Method> job_methods() {
  const Parameter job_id{.name = "job_id", .required = true};
  const decltype(Method::fields) fields{{"job_id", "string"},
                                        {"state", "string"},
                                        {"exit_code", "integer"},
                                        {"output", "string"},
                                        {"wait", "string"}};
  return {
      {"run",
       "Run a command and get its output and exit code. If it outlasts wait_ms or leaves processes running, "
       "it becomes a job: see job_read and job_stop. For a server, use background with until set to its "
       "ready "
       "message. Nothing persists between calls and there is no terminal: for prompts, REPLs and editors use "
       "terminal_open.",
       {{"command", Type::text, "Shell command"},
        {"argv", Type::argv, "Instead of command: no shell"},
        {"cwd"},
        {"env", Type::environment, "Added variables; null removes"},
        {"stdin"},
        {"background", Type::flag, "Start as a job"},
        parameter::wait_ms("Bounds this call, never stops the work (10000; 0 in background)"),
        parameter::until("Return once one of these literal strings is printed"),
        {"timeout_ms", Type::number, "Stop the work after this long"},
        {.name = "memory_mb",
         .type = Type::number,
         .description = "Stop it above this",
         .least = 1,
         .most = 1 << 30},
        {"label"},
        parameter::max_bytes("Most output to return (16384)")},
       Method::Effect::anything,
       fields,
       run,
       {ErrorCode::limit_reached, wording::how_to_free_a_slot}},
      {"job_read",
       "Get a job's state and its new output; each byte comes once. Use wait_ms or until instead of polling.",
       {job_id, parameter::wait_ms("Wait for it to finish (0)"), parameter::until(),
        parameter::offset("Reread from this byte, consuming nothing"), parameter::max_bytes()},
       Method::Effect::reads,
       fields,
       job_read},
      {"job_stop",
       "Stop a job and all that it started. With proof kernel, killed means that all is gone; with observed, "
       "a process could have left unseen.",
       {job_id, {"reason"}, parameter::wait_ms("(5000)")},
       Method::Effect::ends,
       {{"job_id", "string"}, {"state", "string"}},
       job_stop},
      {"list",
       "List this session's jobs and terminals.",
       {},
       Method::Effect::reads,
       {{"jobs", "array"}, {"terminals", "array"}},
       list},
  };
}

}  // namespace paddock::rpc
