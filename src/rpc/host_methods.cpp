#include "base/failure.hpp"
#include "rpc/method.hpp"

namespace paddock::rpc {
namespace {

Pending archive(const Request& request) {
  return request.runtime.archive(request.owner, [answer = request.answer](const std::vector<JobInfo>& jobs) {
    Json list = Json::array();
    for (const JobInfo& job : jobs) list.push_back(json::describe(job));
    answer(Answer{{{"jobs", std::move(list)}}});
  });
}

Pending follow(const Request& request) {
  const auto job = request.runtime.job(request.owner, request.arguments.text("job_id"));
  if (!job) return request.conclude(fail(job.error()));
  ReadOptions options = request.read_options(Duration(0));
  options.offset = options.offset.value_or(0);
  options.until_output = true;
  return job->read(
      options, [answer = request.answer](const JobReply& reply) { answer(Answer{json::describe(reply)}); });
}

Pending start(const Request& request) {
  const auto on_stop = [notify = request.notify, owner = request.owner](const std::string& id,
                                                                        const std::string& reason) {
    notify("paddock/job/stopRequested", {{"owner", owner}, {"job_id", id}, {"reason", reason}});
  };
  return request.runtime.start_job(
      request.owner, {request.arguments.text("kind"), request.arguments.text("label"), on_stop},
      [answer = request.answer](const Result<Job>& job) {
        answer(job.map([](const Job& started) { return Answer{{{"job_id", started.id()}}}; }));
      });
}

Result<Job> reported_job(const Request& request) {
  const std::string id = request.arguments.text("job_id");
  return request.arguments.has("owner") ? request.runtime.job(request.owner, id) : request.runtime.job(id);
}

Pending append(const Request& request) {
  return request.conclude(
      reported_job(request)
          .and_then([&](const Job& job) { return job.append(request.arguments.text("text")); })
          .map([] { return Answer(); }));
}

Pending settle(const Request& request) {
  const Arguments& arguments = request.arguments;
  State state = State::failed;
  for (const State other : {State::completed, State::killed}) {
    if (arguments.text("state") == name(other)) state = other;
  }
  return request.conclude(reported_job(request).and_then([&](const Job& job) {
    return job.settle(state, arguments.text("reason"), arguments.text("detail")).map([&] {
      return Answer{json::describe(job.info())};
    });
  }));
}

}  // namespace

std::vector<Method> host_methods() {
  const Parameter owner{"owner"};
  const Parameter job_id{.name = "job_id", .required = true};
  const Parameter state{.name = "state",
                        .type = Parameter::Type::choice,
                        .required = true,
                        .choices = {"completed", "killed", "failed"}};
  return {
      {.name = "paddock/archive", .parameters = {{.name = "owner", .required = true}}, .handle = archive},
      {.name = "paddock/follow",
       .parameters = {owner, job_id, parameter::offset(), parameter::wait_ms({}), parameter::max_bytes()},
       .handle = follow},
      {.name = "paddock/job/start",
       .parameters = {owner, {.name = "kind", .required = true}, {"label"}},
       .handle = start},
      {.name = "paddock/job/append",
       .parameters = {owner, job_id, {.name = "text", .required = true}},
       .handle = append},
      {.name = "paddock/job/settle",
       .parameters = {owner, job_id, state, {"reason"}, {"detail"}},
       .handle = settle},
  };
}

}  // namespace paddock::rpc
