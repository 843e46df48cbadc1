#include "rpc/wording.hpp"

#include <algorithm>

#include "base/titles.hpp"
#include "text/path.hpp"
#include "text/quantity.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::rpc::wording {
namespace {

std::string proof(const Status& status) {
  if (!status.proof || (status.proof == Proof::kernel && status.state == State::completed)) return "";
  return "proof: " + std::string(name(*status.proof)) +
         (status.proof == Proof::observed ? " (a process could have left unseen)" : "");
}

bool only_leftovers_were_stopped(const Status& status) {
  return status.state == State::killed && status.exited_before_stop && status.exit_code;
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

std::string name_some(const std::vector<Process>& processes) {
  constexpr std::size_t most = 5;
  std::vector<std::string> names;
  for (const Process& process : processes) {
    if (names.size() == most) {
      names.push_back(std::to_string(processes.size() - most) + " more");
      break;
    }
    names.push_back(text::one_line(process.command, 80) + " (pid " + std::to_string(process.pid) + ")");
  }
  return text::join(names, ", ");
}

std::string containers(const Status& status) {
  constexpr std::size_t most = 10;
  std::vector<std::string> parts;
  for (const Container& one : status.containers) {
    if (one.state == Container::State::exited || parts.size() == most) continue;
    parts.push_back(one.name + " " + std::string(name(one.state)) +
                    (one.detail.empty() ? "" : " alone (" + one.detail + ")"));
  }
  return parts.empty() ? "" : "Containers: " + text::join(parts, ", ");
}

std::string unread_input(const Status& status) {
  if (status.unread_input_bytes == 0) return "";
  return std::to_string(status.unread_input_bytes) +
         (status.settled() ? " bytes of input were never read" : " bytes of input are not read yet");
}

std::string why_log_ends(const LogFile& log) {
  switch (log.end) {
    case LogFile::End::none: return "";
    case LogFile::End::behind: return "the disk has yet to take the rest";
    case LogFile::End::size_limit: return "--log-size";
    case LogFile::End::no_room: return "other logs took the room";
    case LogFile::End::slow_disk: return "the disk was too slow";
    case LogFile::End::failed: break;
  }
  return text::one_line(log.detail);
}

std::string how_wait_ended(const JobReply& reply, const Asked& asked) {
  if (reply.matched_line && text::contains(reply.output.text, *reply.matched_line)) return "Matched until";
  if (reply.matched_line)
    return "Matched until in the line '" + text::one_line(*reply.matched_line, 600) + "'";
  if (reply.wait == WaitEnd::quiet) return "It went quiet, which proves nothing";
  if (!reply.silent_for) return no_listener(reply.wait, reply.status, asked);
  return sentences({not_seen(asked), "Silent for " + text::show_duration(*reply.silent_for),
                    reply.status.processes.empty() ? who_is_left(reply.running) : ""});
}

}  // namespace

std::string who_is_left(const std::vector<Process>& processes) {
  std::vector<Process> running;
  std::vector<Process> suspended;
  for (const Process& process : processes) (process.suspended ? suspended : running).push_back(process);
  return sentences({running.empty() ? "" : "Still running: " + name_some(running),
                    suspended.empty() ? "" : "Suspended: " + name_some(suspended)});
}

std::string ports(const Status& status) {
  constexpr std::size_t most = 10;
  std::vector<std::string> numbers;
  for (std::size_t at = 0; at < std::min(most, status.ports.size()); ++at)
    numbers.push_back(std::to_string(status.ports[at]));
  if (status.ports.size() > most)
    numbers.push_back("and " + std::to_string(status.ports.size() - most) + " more");
  if (numbers.empty()) return "";
  return (numbers.size() == 1 ? "Listening on port " : "Listening on ports ") + text::join(numbers, ", ");
}

std::string not_seen(const Asked& asked) {
  const auto port = asked.read.until_port;
  std::string listener;
  if (port)
    listener = *port == 0 ? "It listens on no port" : "It does not listen on port " + std::to_string(*port);
  if (port && asked.read.fresh) listener = "No new listener came";
  return sentences(
      {asked.read.until.empty() ? "" : "until was not seen", listener,
       asked.clamped ? "wait_ms was clamped to " + std::to_string(asked.read.wait->count()) : ""});
}

std::string no_listener(WaitEnd why, const Status& status, const Asked& asked) {
  if (why == WaitEnd::uninspectable)
    return "Cannot tell whether it listens: one of its processes cannot be inspected, as under sudo. Try the "
           "port";
  const bool may_seem_to = why == WaitEnd::finished && !status.settled() && status.ports.empty();
  return asked.read.until_port && may_seem_to ? "It listens on no port" : "";
}

std::string log_file(const std::optional<LogFile>& log) {
  if (!log) return "";
  const std::string why = why_log_ends(*log);
  if (log->path.empty()) return "There is no log file (" + why + ")";
  constexpr std::size_t longest_path = 4096;
  const std::string place =
      " is in " + text::one_line(text::from_path(log->path), longest_path) + " (log_path)";
  if (why.empty()) return "All its output" + place;
  return "Its output" + place + ", which " +
         (log->gap ? "lacks bytes " + std::to_string(log->gap->from) + "-" + std::to_string(log->gap->to)
                   : "ends at byte " + std::to_string(log->bytes)) +
         " (" + why + ")";
}

std::string held_by(const Status& status) {
  const std::string how_well = proof(status);
  if (how_well.empty() && status.state != State::stopping) return "";
  std::vector<std::string> parts{status.containment ? std::string(name(*status.containment)) : "", how_well};
  std::erase(parts, "");
  return parts.empty() ? "" : "; " + text::join(parts, ", ");
}

std::string persons_part(const Status& status) {
  if (status.persons_stop == PersonsStop::none) return "";
  const bool whole = status.persons_stop == PersonsStop::whole;
  return std::string("A person (the user) stopped ") + (whole ? "it" : "a process of it") +
         " with 'paddock stop'";
}

std::string what_it_cost(const Status& status, std::string_view remedy) {
  const char* const cut_short =
      "The grace period ran out, so it was killed, and its clean-up may be cut short";
  return sentences(
      {status.out_of_memory ? "Memory ran out while it ran, and the kernel killed a process" : "",
       status.forced ? cut_short + std::string(remedy) : "",
       status.spared.empty() ? "" : "Left running, as the user's own: " + name_some(status.spared),
       containers(status)});
}

std::string sentences(std::initializer_list<std::string> parts) {
  std::vector<std::string> present(parts);
  std::erase(present, "");
  return text::join(present, ". ");
}

std::string outcome(const Status& status) {
  if (only_leftovers_were_stopped(status))
    return "exit " + std::to_string(*status.exit_code) + ", and later only its leftovers were killed (" +
           status.reason + ")";
  if (status.state == State::kept) return "kept by the user with 'paddock keep', and no longer yours";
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
  constexpr std::string_view plainly = "completed, ";
  if (words.starts_with(plainly)) words.erase(0, plainly.size());
  const bool had_no_slot = job.status.cause == StopCause::job_limit;
  const std::vector<Process> others =
      job.status.containers.empty() ? job.status.processes : titles::without_watchers(job.status.processes);
  return sentences({words + held_by(job.status), persons_part(job.status),
                    job.status.phase == Phase::starting ? "It is still starting" : job.status.detail,
                    std::string(had_no_slot ? how_to_free_a_slot : ""),
                    what_it_cost(job.status, ": grace_ms gives it longer"), who_is_left(others),
                    ports(job.status), unread_input(job.status)});
}

std::string extent(const Excerpt& excerpt, const Asked& asked, const std::optional<LogFile>& log,
                   std::string_view read_tool) {
  const std::string next = std::to_string(excerpt.next_offset);
  const std::string dropped = std::to_string(excerpt.dropped_bytes);
  if (excerpt.matches && asked.read.search.empty())
    return "Only " + std::to_string(excerpt.matches->shown) + " lines fit max_bytes";
  if (const auto& matches = excerpt.matches) {
    std::string count =
        std::to_string(matches->found) + (matches->found == 1 ? " line matches" : " lines match");
    if (matches->shown < matches->found)
      count += ", " + std::to_string(matches->shown) + " shown" +
               (asked.read.tail ? "" : ": go on with offset " + next);
    return sentences({count, excerpt.dropped_bytes == 0
                                 ? ""
                                 : dropped + " bytes are no longer kept, and were not searched"});
  }
  std::string skipped;
  if (const auto& range = excerpt.skipped) {
    skipped = "Bytes " + std::to_string(range->from) + "-" + std::to_string(range->to) +
              " were skipped: " + std::string(read_tool) + " with offset " + std::to_string(range->from) +
              " gets them, and search finds lines";
  }
  const bool has_gap = excerpt.dropped_bytes != 0;
  return sentences({has_gap ? dropped + " bytes were dropped" : "", skipped, has_gap ? log_file(log) : "",
                    asked.read.offset ? "Next offset: " + next : ""});
}

std::string job_reply(const JobReply& reply, const Asked& asked, const std::string& hint) {
  return sentences({job(reply),
                    reply.had_no_slot ? "No job slot was free, so the call could not return at wait_ms" : "",
                    how_wait_ended(reply, asked), extent(reply.output, asked, reply.log, "job_read"), hint});
}

bool went_wrong(const Status& status) {
  return status.exit_code.value_or(0) != 0 || status.signal || status.state == State::failed ||
         (status.state == State::killed && !only_leftovers_were_stopped(status));
}

std::string awaited(const AwaitedJobs& reply, const Asked& asked) {
  const std::string services =
      reply.services.empty() ? "" : "Left out as services: " + text::join(reply.services, ", ");
  if (reply.jobs.empty())
    return sentences({services.empty() ? "No job is in progress" : "No job is left to wait for", services});
  std::vector<std::string> failed;
  std::vector<std::string> unfinished;
  for (const JobInfo& one : reply.jobs) {
    if (went_wrong(one.status)) failed.push_back(one.id);
    if (!one.status.settled()) unfinished.push_back(one.id);
  }
  const bool ran_out = reply.wait == WaitEnd::elapsed;
  return sentences({ran_out ? "The wait ran out" : "The wait is over",
                    failed.empty() ? "" : "Did not succeed: " + text::join(failed, ", "),
                    unfinished.empty() ? "" : "In progress: " + text::join(unfinished, ", "),
                    ran_out ? not_seen(asked) : "", services});
}

std::string refusal(const Error& error, std::pair<ErrorCode, std::string_view> advice) {
  const bool applies = advice.first == error.code && !advice.second.empty();
  return sentences({error.message, applies ? std::string(advice.second) : next_step(error)});
}

std::string for_model(std::string output, const std::string& status) {
  if (!output.empty() && !output.ends_with('\n')) output += '\n';
  return std::move(output) + "[" + status + "]";
}

std::string in_passing(const JobInfo& job) {
  return job.id + " " + outcome(job.status) + (job.status.out_of_memory ? ", as memory ran out" : "") +
         (job.status.forced ? ", forced" : "") +
         (job.status.persons_stop != PersonsStop::none ? ", by a person's 'paddock stop'" : "") +
         (proof(job.status).empty() ? "" : ", " + proof(job.status));
}

}  // namespace paddock::rpc::wording
