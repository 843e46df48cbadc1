#include <algorithm>

#include "base/failure.hpp"
#include "rpc/hints.hpp"
#include "rpc/method.hpp"
#include "rpc/terminal_wording.hpp"
#include "rpc/wording.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::rpc {
namespace {

using std::chrono::seconds;
using Type = Parameter::Type;

constexpr std::size_t last_lines_shown = 10;

std::vector<std::string> id_if_settled(const JobInfo& job) {
  return job.status.settled() ? std::vector{job.id} : std::vector<std::string>();
}

wording::Asked asked_of(const Request& request, Duration usual_wait) {
  return {request.read_options(usual_wait), request.wait_is_clamped()};
}

/// What answers the request with a job's reply. `start` is set if the request has started that job.
Callback<Result<JobReply>> replier(const Request& request, const wording::Asked& asked,
                                   const std::optional<hints::Start>& start = std::nullopt) {
  return [&runtime = request.runtime, borrow = request.settings.borrow, answer = request.answer, asked,
          start](const Result<JobReply>& result) {
    if (!result) return answer(fail(result.error()));
    const auto answer_with = [=, reply = *result](const std::string& hint) {
      Answer whole{json::describe(reply), reply.output.text, wording::job_reply(reply, asked, hint),
                   id_if_settled(reply)};
      if (!hint.empty()) whole.fields["hint"] = hint;
      if (start && reply.status.state == State::running) whole.started_job = reply.id;
      if (!whole.started_job.empty()) whole.advice = "job_read gets more, job_stop ends it";
      answer(std::move(whole));
    };
    const std::string hint = hints::for_reply(start.value_or(hints::Start()), *result);
    const auto ports = hints::ports_missed(start.value_or(hints::Start()), *result, asked.read.until_port);
    if (!hint.empty() || ports.empty()) return answer_with(hint);
    if (borrow) borrow(result->owner, {});
    runtime.list(result->owner, [=, id = result->id](const Listing& all) {
      answer_with(hints::port_holder(ports, all, id));
    });
  };
}

RunOptions run_options(const Request& request, const wording::Asked& asked) {
  const ReadOptions& read = asked.read;
  const bool is_unsaid = read.wait == Duration(0) && !request.arguments.has("wait_ms");
  return {.wait = is_unsaid && request.settings.max_wait > Duration(0) ? std::nullopt : read.wait,
          .until = read.until,
          .max_bytes = read.max_bytes,
          .label = request.arguments.text("label"),
          .quiet = read.quiet,
          .until_port = read.until_port,
          .adapt = request.confine};
}

hints::Start start_of(const Request& request, const Command& command) {
  return {.script = command.script,
          .had_no_input = !command.input && !command.keep_stdin,
          .had_bare_path = !request.settings.login && !command.env.contains("PATH") &&
                           !text::contains(command.script, "PATH=") && hints::host_has_bare_path()};
}

Pending run(const Request& request) {
  const Arguments& arguments = request.arguments;
  Command command = request.models_command();
  command.grace = arguments.milliseconds("grace_ms");
  command.script = arguments.text("command");
  if (command.script.empty() == command.argv.empty()) {
    return request.conclude(fail(ErrorCode::invalid_argument, "give either 'command' or 'argv'"));
  }
  command.preset = Preset::unattended;
  command.keep_stdin = arguments.flag("keep_stdin", false);
  if (arguments.has("stdin")) command.input = arguments.text("stdin");
  if (arguments.number("timeout_ms") > 0U) command.timeout = arguments.milliseconds("timeout_ms");
  if (const auto megabytes = arguments.number("memory_mb")) {
    // The server's cap is the user's, and a model cannot raise it.
    command.memory_bytes = std::min(*megabytes << 20, command.memory_bytes.value_or(*megabytes << 20));
  }
  const bool background = arguments.flag("background", false);
  const wording::Asked asked = asked_of(request, background ? Duration(0) : standard_wait);
  RunOptions options = run_options(request, asked);
  options.background = background;
  return request.runtime.run(request.owner, command, options,
                             replier(request, asked, start_of(request, command)));
}

Pending job_restart(const Request& request) {
  const auto job = request.runtime.job(request.owner, request.arguments.text("job_id"));
  if (!job) return request.conclude(fail(job.error()));
  Request replacing = request;
  replacing.answer = [answer = request.answer, old = job->id(), job = *job](Result<Answer> result) {
    if (!result && job.info().status.state == State::killed)
      result.error().message += ". " + old + " is gone";
    if (result) result->status = old + " is gone; " + result->status;
    if (result) result->settled_jobs.push_back(old);
    answer(std::move(result));
  };
  const wording::Asked asked = asked_of(request, Duration(0));
  return job->restart(run_options(request, asked),
                      replier(replacing, asked, start_of(request, job->command().value_or(Command()))));
}

Pending read_and_reply(const Request& request, const Job& job) {
  const wording::Asked asked = asked_of(request, seconds(0));
  return job.read(asked.read, replier(request, asked));
}

Pending job_read(const Request& request) {
  const auto job = request.runtime.job(request.owner, request.arguments.text("job_id"));
  return job ? read_and_reply(request, *job) : request.conclude(fail(job.error()));
}

/// The text, then the end of input, then the signal. An error says what had been done by then.
Result<void> deliver(const Arguments& arguments, const Job& job) {
  const bool closes = arguments.flag("close", false);
  if (!arguments.has("text") && !closes && !arguments.has("signal"))
    return fail(ErrorCode::invalid_argument, "give 'text', 'close' or 'signal'. To only wait, use job_read");
  const auto signal = parse_signal(arguments.text("signal"));
  if (arguments.has("signal") && !signal) {
    return fail(ErrorCode::invalid_argument,
                "'signal' must be one that this system has, such as HUP or INT, and not '" +
                    text::one_line(arguments.text("signal")) + "'");
  }
  Result<void> done = arguments.has("text") ? job.send(arguments.text("text")) : Result<void>();
  if (done && closes) done = job.close_input();
  const bool gave_input = done && (arguments.has("text") || closes);
  if (done && signal) done = job.signal(*signal);
  if (done) return {};
  return fail(done.error().code,
              (gave_input ? "the input was sent, but not the signal, to " : "nothing was sent to ") +
                  job.id() + ": " + done.error().message);
}

Pending job_send(const Request& request) {
  const auto job = request.runtime.job(request.owner, request.arguments.text("job_id"));
  const auto sent = job.and_then([&](const Job& found) { return deliver(request.arguments, found); });
  return sent ? read_and_reply(request, *job) : request.conclude(fail(sent.error()));
}

Answer awaited_answer(const Runtime& runtime, const AwaitedJobs& reply, const wording::Asked& asked) {
  Answer answer{{{"jobs", Json::array()}, {"wait", name(reply.wait)}}, "", wording::awaited(reply, asked)};
  if (!reply.services.empty()) answer.fields["services"] = reply.services;
  if (!reply.jobs.empty()) answer.advice = "job_read gets a job's output";
  for (const JobInfo& info : reply.jobs) {
    answer.fields["jobs"].push_back(json::describe(info));
    if (info.status.settled()) answer.settled_jobs.push_back(info.id);
    answer.output += wording::job(info) + (info.label.empty() ? "" : ": " + info.label) + "\n";
    const auto job = runtime.job(info.owner, info.id);
    if (!job || !wording::went_wrong(info.status)) continue;
    const std::string lines = job->last_lines(last_lines_shown);
    for (const auto line : text::split(lines, '\n')) answer.output.append("  | ").append(line).append("\n");
    if (info.log) answer.output += "  " + wording::log_file(info.log) + "\n";
  }
  return answer;
}

Pending job_wait(const Request& request) {
  if (request.arguments.has("job_ids") && request.arguments.list("job_ids").empty())
    return request.conclude(fail(ErrorCode::invalid_argument,
                                 "'job_ids' is empty. Leave it out to wait for every job in progress"));
  const wording::Asked asked = asked_of(request, standard_wait);
  return request.runtime.wait_jobs(
      request.owner,
      {request.arguments.list("job_ids"), request.arguments.flag("all", false), asked.read.wait},
      [&runtime = request.runtime, answer = request.answer, asked](const Result<AwaitedJobs>& result) {
        answer(result.map([&](const AwaitedJobs& reply) { return awaited_answer(runtime, reply, asked); }));
      });
}

Pending job_stop(const Request& request) {
  const auto job = request.runtime.job(request.owner, request.arguments.text("job_id"));
  if (!job) return request.conclude(fail(job.error()));
  const auto grace = request.arguments.milliseconds("grace_ms");
  job->stop(request.arguments.text("reason"), Requester::program, grace);
  const Duration to_its_end = grace.value_or(request.settings.grace) + seconds(3);
  return job->wait(
      request.read_options(to_its_end).wait, [answer = request.answer, stopped = *job](const JobInfo& info) {
        Json fields = json::describe(info);
        fields["wait"] = name(info.status.settled() ? WaitEnd::finished : WaitEnd::elapsed);
        const std::string next = info.status.settled() ? "" : "job_read with wait_ms waits for its end";
        answer(Answer{std::move(fields), stopped.last_lines(last_lines_shown),
                      wording::sentences({wording::job(info), next}), id_if_settled(info)});
      });
}

Parameter grace_ms(std::string_view description) {
  constexpr std::uint64_t one_day = 86'400'000;
  return {.name = "grace_ms", .type = Type::number, .description = description, .most = one_day};
}

Answer listing(const Listing& all) {
  Answer answer{{{"jobs", Json::array()}, {"terminals", Json::array()}}};
  for (const JobInfo& info : all.jobs) {
    answer.fields["jobs"].push_back(json::describe(info));
    answer.output += wording::job(info) + (info.label.empty() ? "" : ": " + info.label) + "\n";
    if (info.status.settled()) answer.settled_jobs.push_back(info.id);
  }
  for (const TerminalInfo& info : all.terminals) {
    answer.fields["terminals"].push_back(json::describe(info));
    answer.output += wording::terminal(info) + ": " + info.label + "\n";
  }
  answer.status = "jobs: " + std::to_string(answer.fields["jobs"].size()) +
                  ", terminals: " + std::to_string(answer.fields["terminals"].size());
  return answer;
}

Pending list(const Request& request) {
  return request.runtime.list(request.owner,
                              [answer = request.answer](const Listing& all) { answer(listing(all)); });
}

}  // namespace

std::vector<Method> job_methods() {
  const Parameter job_id{.name = "job_id", .required = true};
  const decltype(Method::fields) fields{
      {"job_id", "string"}, {"state", "string"}, {"exit_code", "integer"}, {"output", "string"}};
  return {
      {"run",
       "Run a command. If it outlasts wait_ms or leaves processes, it becomes "
       "a job. For a server, use background and until_port. Nothing persists between calls. For prompts use "
       "terminal_open.",
       {{"command", Type::script},
        {"argv", Type::argv, "Or this: no shell"},
        {"cwd"},
        {"env", Type::environment, "null removes"},
        {"stdin"},
        {"keep_stdin", Type::flag, "For job_send, watchers"},
        {"background", Type::flag},
        parameter::wait_ms("(10000; 0 in background) Stops nothing, unless no job slot is free"),
        parameter::until("Return once it prints one of these"),
        parameter::until_port("Or listens on this port (0: any)"),
        parameter::quiet_ms("Or prints, then is silent this long"),
        {"timeout_ms", Type::number, "Stops the work"},
        grace_ms("For clean-up at a stop"),
        {.name = "memory_mb", .type = Type::number, .least = 1, .most = 1 << 30},
        {"label", Type::text, "Serves as its id"},
        parameter::max_bytes()},
       Method::Effect::anything,
       fields,
       run,
       {ErrorCode::limit_reached, wording::how_to_free_a_slot}},
      {"job_read",
       "Get a job's new output. Waits as run does.",
       {job_id, parameter::wait_ms("(0)"), parameter::until(), parameter::until_port(), parameter::quiet_ms(),
        parameter::fresh("Wait only for what comes after this call"),
        parameter::search("Find lines in all output"), parameter::tail("Last lines"),
        parameter::offset("Reread from this byte"), parameter::max_bytes()},
       Method::Effect::reads,
       {{"output", "string"}},
       job_read},
      {"job_send",
       "Send a job input (needs keep_stdin) or a signal.",
       {job_id,
        {"text", Type::text, "Sent as is"},
        {"close", Type::flag, "End input"},
        {"signal", Type::text, "As HUP"},
        parameter::wait_ms("(0)"),
        parameter::until(),
        parameter::max_bytes()},
       Method::Effect::anything,
       {{"output", "string"}},
       job_send},
      {"job_wait",
       "Wait for the first job, or all, to finish.",
       {{.name = "job_ids", .type = Type::phrases, .description = "(all but servers)", .most = 10'000},
        {"all", Type::flag},
        parameter::wait_ms("(10000)")},
       Method::Effect::reads,
       {{"jobs", "array"}},
       job_wait},
      {"job_restart",
       "Stop a job and run it again.",
       {job_id, parameter::wait_ms({}), parameter::until(), parameter::until_port(), parameter::quiet_ms()},
       Method::Effect::anything,
       {},
       job_restart},
      {"job_stop",
       "Stop a job and all it started.",
       {job_id, {"reason"}, grace_ms("Then it is killed"), parameter::wait_ms("")},
       Method::Effect::ends,
       {{"state", "string"}},
       job_stop},
      {"list",
       "List your jobs, terminals and ports.",
       {},
       Method::Effect::reads,
       {{"jobs", "array"}, {"terminals", "array"}},
       list},
  };
}

}  // namespace paddock::rpc
