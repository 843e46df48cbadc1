#include "rpc/method.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "text/path.hpp"

namespace paddock::rpc {
namespace {

std::vector<std::string> job_ids(const Arguments& arguments) {
  return arguments.has("job_id") ? std::vector{arguments.text("job_id")} : arguments.list("job_ids");
}

/// The refusal of a call that names a job as a terminal, or a terminal as a job.
std::optional<Error> mistaken_id(const Request& request) {
  const auto mistaken = [](const auto& as_asked, const auto& as_other,
                           const char* what) -> std::optional<Error> {
    if (as_asked || as_asked.error().code != ErrorCode::unknown_id || !as_other) return std::nullopt;
    return Error{ErrorCode::refused, as_asked.error().message + ". It is a " + what};
  };
  const auto& [runtime, owner] = std::tie(request.runtime, request.owner);
  if (request.arguments.has("terminal_id")) {
    const std::string id = request.arguments.text("terminal_id");
    return mistaken(runtime.terminal(owner, id), runtime.job(owner, id),
                    "job: use job_read, job_send, job_wait or job_stop");
  }
  for (const std::string& id : job_ids(request.arguments)) {
    if (auto error = mistaken(runtime.job(owner, id), runtime.terminal(owner, id),
                              "terminal: use terminal_read, terminal_send or terminal_close"))
      return error;
  }
  return std::nullopt;
}

/// Only a call that may be about jobs which the runtime does not have pays for the search.
void borrow_jobs(const Method& tool, const Request& request) {
  std::vector<std::string> ids = job_ids(request.arguments);
  const bool means_all = ids.empty() && (tool.name == "list" || tool.name == "job_wait");
  std::erase_if(ids,
                [&](const std::string& id) { return request.runtime.job(request.owner, id).has_value(); });
  if (request.settings.borrow && (means_all || !ids.empty())) request.settings.borrow(request.owner, ids);
}

}  // namespace

const std::vector<Method>& methods_for(Audience audience) {
  // Each part is made when it is first wanted, since a short-lived program needs one at most.
  const auto joined = [](std::vector<Method> first, std::vector<Method> second) {
    std::ranges::move(second, std::back_inserter(first));
    return first;
  };
  switch (audience) {
    case Audience::model: {
      static const auto tools = joined(job_methods(), terminal_methods());
      return tools;
    }
    case Audience::host: {
      static const auto for_hosts = host_methods();
      return for_hosts;
    }
    case Audience::app: {
      static const auto for_apps = joined(process_methods(), raw_terminal_methods());
      return for_apps;
    }
    case Audience::person: break;
  }
  static const auto for_persons = person_methods();
  return for_persons;
}

const Method* find_method(Audience audience, std::string_view name) {
  const auto& methods = methods_for(audience);
  const auto found = std::ranges::find(methods, name, &Method::name);
  return found == methods.end() ? nullptr : &*found;
}

Pending call(const Method& method, Json arguments, Request request) {
  auto checked = Arguments::check(method.parameters, std::move(arguments));
  if (!checked) return request.conclude(fail(checked.error()));
  request.arguments = std::move(*checked);
  const bool is_tool = find_method(Audience::model, method.name) == &method;
  if (is_tool) borrow_jobs(method, request);
  if (auto refusal = is_tool ? mistaken_id(request) : std::nullopt)
    return request.conclude(fail(std::move(*refusal)));
  return method.handle(request);
}

bool Request::wait_is_clamped() const { return arguments.milliseconds("wait_ms") > settings.max_wait; }

ReadOptions Request::read_options(Duration usual_wait) const {
  const auto port = arguments.number("until_port");
  ReadOptions options{
      .wait = arguments.milliseconds("wait_ms"),
      .until = arguments.list("until"),
      .offset = arguments.number("offset"),
      .max_bytes = static_cast<std::size_t>(arguments.number("max_bytes").value_or(default_max_bytes)),
      .quiet = arguments.milliseconds("quiet_ms"),
      .until_port = port ? std::optional(static_cast<std::uint16_t>(*port)) : std::nullopt,
      .search = arguments.list("search"),
      .tail = arguments.number("tail"),
      .fresh = arguments.flag("fresh", false)};
  // Whoever searches and waits, and names nothing else, waits for a match.
  if (options.wait && options.until.empty() && !options.quiet && !port) options.until = options.search;
  options.wait = std::min(options.wait_or(usual_wait), settings.max_wait);
  return options;
}

Command Request::command() const {
  const bool replaces_env = arguments.flag("replace_env", false);
  return {.argv = arguments.list("argv"),
          .cwd = text::to_path(arguments.text("cwd")),
          .env = arguments.environment("env"),
          .memory_bytes = settings.memory_bytes,
          .max_processes = settings.max_processes,
          .preset = replaces_env ? Preset::none : Preset::agent,
          .replace_env = replaces_env};
}

Command Request::models_command() const {
  Command made = command();
  made.spare = settings.spare;
  made.expendable = true;
  return made;
}

namespace parameter {

using Type = Parameter::Type;

Parameter wait_ms(std::string_view description) { return {"wait_ms", Type::clamped, description}; }
Parameter until(std::string_view description) {
  return {.name = "until", .type = Type::phrases, .description = description, .most = 100};
}
Parameter until_port(std::string_view description) {
  return {.name = "until_port", .type = Type::number, .description = description, .most = 65535};
}
Parameter quiet_ms(std::string_view description) { return {"quiet_ms", Type::clamped, description}; }
Parameter offset(std::string_view description) { return {"offset", Type::number, description}; }
Parameter max_bytes(std::string_view description) {
  return {.name = "max_bytes", .type = Type::clamped, .description = description, .most = 1 << 18};
}
Parameter search(std::string_view description) {
  return {.name = "search", .type = Type::phrases, .description = description, .most = 100};
}
Parameter tail(std::string_view description) {
  return {.name = "tail", .type = Type::number, .description = description, .least = 1, .most = 1 << 30};
}
Parameter fresh(std::string_view description) { return {"fresh", Type::flag, description}; }

}  // namespace parameter
}  // namespace paddock::rpc
