#include "rpc/mistaken_id.hpp"

#include "base/failure.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::rpc {
namespace {

/// Empty if the name means nothing.
std::string what_it_is(const std::string& name, const std::vector<Job>& jobs,
                       const std::vector<Terminal>& terminals) {
  constexpr std::size_t most_named = 5;
  const std::string label = text::one_line(name);
  std::vector<std::string> labelled;
  for (const Job& job : jobs) {
    if (job.id() == name) return "It is a job: use job_read, job_send, job_wait or job_stop";
    if (!label.empty() && job.info().label == label) labelled.push_back("job " + job.id());
  }
  for (const Terminal& terminal : terminals) {
    if (terminal.id() == name) return "It is a terminal: use terminal_read, terminal_send or terminal_close";
    if (terminal.info().label == label) labelled.push_back("terminal " + terminal.id());
  }
  if (labelled.size() > most_named) labelled.erase(labelled.begin(), labelled.end() - most_named);
  return labelled.empty() ? "" : "It is the label of " + text::join(labelled, " and ") + ": give the id";
}

template <class Work>
std::optional<Pending> refuse_if_unknown(const Request& request, const std::string& name,
                                         const Result<Work>& found) {
  if (found || found.error().code != ErrorCode::unknown_id) return std::nullopt;
  return request.runtime.jobs(
      request.owner, [name, error = found.error(), answer = request.answer,
                      terminals = request.runtime.terminals(request.owner)](const std::vector<Job>& jobs) {
        const std::string meaning = what_it_is(name, jobs, terminals);
        answer(meaning.empty() ? fail(error) : fail(ErrorCode::refused, error.message + ". " + meaning));
      });
}

}  // namespace

std::optional<Pending> refuse_mistaken_id(const Request& request) {
  const Arguments& arguments = request.arguments;
  if (arguments.has("terminal_id")) {
    const std::string id = arguments.text("terminal_id");
    return refuse_if_unknown(request, id, request.runtime.terminal(request.owner, id));
  }
  for (const std::string& id :
       arguments.has("job_id") ? std::vector{arguments.text("job_id")} : arguments.list("job_ids")) {
    if (auto refusal = refuse_if_unknown(request, id, request.runtime.job(request.owner, id))) return refusal;
  }
  return std::nullopt;
}

}  // namespace paddock::rpc
