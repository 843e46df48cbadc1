#pragma once

// The words of status lines. All that a command could have chosen is on one line by the time it gets here.

#include <paddock/job.hpp>
#include <string>

namespace paddock::rpc::wording {

inline constexpr std::string_view how_to_free_a_slot = "job_stop ends a job";

/// `completed, exit 2`, `killed (timeout), signal TERM`
std::string outcome(const Status& status);
/// The job's id, its outcome, and who is left.
std::string job(const JobInfo& job);
/// What a call asked of its wait.
struct Asked {
  ReadOptions read{};
  bool clamped = false;  ///< The wait is the server's longest, and the call wanted more.
};
/// What a search has found, what the excerpt lacks, and how `read_tool` gets that. Empty if it is whole.
std::string extent(const Excerpt& excerpt, const Asked& asked, const std::optional<LogFile>& log,
                   std::string_view read_tool);
/// With why the wait ended and the hint, where there are any.
std::string job_reply(const JobReply& reply, const Asked& asked, const std::string& hint);
/// How each of the jobs stands, and which have failed.
std::string awaited(const AwaitedJobs& reply, const Asked& asked);
/// Its command has ended otherwise than with exit 0, or it was stopped or lost.
bool went_wrong(const Status& status);
/// With the next step, which is `advice` if that is for this error.
std::string refusal(const Error& error, std::pair<ErrorCode, std::string_view> advice);
/// For a job that is named in passing, in the reply about another.
std::string in_passing(const JobInfo& job);

// These are empty where there is nothing to say.
std::string who_is_left(const std::vector<Process>& processes);
/// `; cgroup, proof: kernel`, after a stop or where the proof is weak.
std::string held_by(const Status& status);
std::string persons_part(const Status& status);
/// That memory or the grace period ran out, with the remedy for the latter, and what was spared.
std::string what_it_cost(const Status& status, std::string_view remedy = {});
/// `Listening on port 5173`
std::string ports(const Status& status);
/// For a wait that has run out: what was asked for and not seen, and whether the wait was clamped.
std::string not_seen(const Asked& asked);
/// Where the log file is, and where it ends if it lacks anything.
std::string log_file(const std::optional<LogFile>& log);
/// For a wait with `until_port` that something other than its time has ended.
std::string no_listener(WaitEnd why, const Status& status, const Asked& asked);

/// Joins those that are not empty.
std::string sentences(std::initializer_list<std::string> parts);

/// A whole reply: the output, and then the status line in brackets.
std::string for_model(std::string output, const std::string& status);

}  // namespace paddock::rpc::wording
