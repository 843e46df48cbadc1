#include "rpc/wording.hpp"

#include "text/quantity.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::rpc::wording {
namespace {

std::string proof(const Status& status) {
  if (!status.proof) return "";
  return "proof: " + std::string(name(*status.proof)) +
         (status.proof == Proof::observed ? " (a process could have left unseen)" : "");
}

std::string next_step(const Error& error) {
  switch (error.code) {
    case ErrorCode::unknown_id:
      return "It was cleared, or is from before a restart; list shows what there is";
    case ErrorCode::wrong_owner: return "list shows this session's own";
    case ErrorCode::program_not_found: return "Check the name and PATH; argv has no shell";
    case ErrorCode::program_not_executable:
      return "Check the file's permissions, and the size of the arguments";
    case ErrorCode::bad_folder: return "Give cwd a folder that exists";
    case ErrorCode::cap_unenforceable: return "Run it without the cap; 'paddock doctor' tells the user more";
    case ErrorCode::containment_unavailable:
    case ErrorCode::untrusted_manager: return "Nothing was started; 'paddock doctor' tells the user more";
    case ErrorCode::system: return "Stop work that is no longer needed, and try again";
    default: return "";
  }
}

}  // namespace

std::string who_is_left(const std::vector<Process>& processes) {
  constexpr std::size_t most = 5;
  std::vector<std::string> names;
  for (const Process& process : processes) {
    if (names.size() == most) {
      names.push_back(std::to_string(processes.size() - most) + " more");
      break;
    }
    names.push_back(text::one_line(process.command, 80) + " (pid " + std::to_string(process.pid) + ")");
  }
  return names.empty() ? "" : "Still running: " + text::join(names, ", ");
}

std::string held_by(const Status& status) {
  std::vector<std::string> parts{status.containment ? std::string(name(*status.containment)) : "",
                                 proof(status)};
  std::erase(parts, "");
  return parts.empty() ? "" : "; " + text::join(parts, ", ");
}

std::string persons_part(const Status& status) {
  if (!status.stopped_by_person) return "";
  const bool whole = status.cause == StopCause::request;
  return std::string("A person (the user) stopped ") + (whole ? "it" : "a process of it") +
         " with 'paddock stop'";
}

std::string sentences(std::initializer_list<std::string> parts) {
  std::vector<std::string> present(parts);
  std::erase(present, "");
  return text::join(present, ". ");
}

std::string outcome(const Status& status) {
  std::string words(name(status.state));
  if (status.state == State::running) words += " for " + text::show_duration(status.wall);
  if (!status.reason.empty()) words += " (" + status.reason + ")";
  const std::string separator = status.state == State::running ? ", after the command ended with " : ", ";
  if (status.exit_code) words += separator + "exit " + std::to_string(*status.exit_code);
  if (status.signal) words += separator + "signal " + signal_name(*status.signal);
  if (status.peak_memory_bytes) words += ", peak memory " + text::show_size(*status.peak_memory_bytes);
  return words;
}

std::string job(const JobInfo& job) {
  std::string words = (job.id.empty() ? "" : job.id + " ") + outcome(job.status);
  const bool had_no_slot = job.status.cause == StopCause::job_limit;
  return sentences({words + held_by(job.status), persons_part(job.status),
                    job.status.phase == Phase::starting ? "It is still starting" : job.status.detail,
                    std::string(had_no_slot ? how_to_free_a_slot : ""), who_is_left(job.status.processes)});
}

std::string gaps(const Excerpt& excerpt, std::string_view read_tool) {
  std::string dropped;
  std::string skipped;
  if (excerpt.dropped_bytes != 0) dropped = std::to_string(excerpt.dropped_bytes) + " bytes were dropped";
  if (const auto& range = excerpt.skipped) {
    skipped = "Bytes " + std::to_string(range->from) + "-" + std::to_string(range->to) +
              " were skipped: " + std::string(read_tool) + " with offset " + std::to_string(range->from) +
              " gets them";
  }
  return sentences({dropped, skipped});
}

std::string job_reply(const JobReply& reply, bool by_offset) {
  std::string next;
  if (by_offset) {
    next = "Next offset: " + std::to_string(reply.output.next_offset);
  } else if (!reply.id.empty() && reply.status.state == State::running) {
    next = "job_read gets more, job_stop ends it";
  }
  return sentences({job(reply), reply.wait == WaitEnd::matched ? "Matched until" : "",
                    gaps(reply.output, "job_read"), next});
}

std::string refusal(const Error& error, std::pair<ErrorCode, std::string_view> advice) {
  const bool applies = advice.first == error.code && !advice.second.empty();
  return sentences({error.message, applies ? std::string(advice.second) : next_step(error)});
}

std::string in_passing(const JobInfo& job) {
  return job.id + " " + outcome(job.status) +
         (job.status.stopped_by_person ? ", by a person's 'paddock stop'" : "") +
         (job.status.proof ? ", " + proof(job.status) : "");
}

}  // namespace paddock::rpc::wording
