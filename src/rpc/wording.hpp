#pragma once

// The words of status lines. All that a command could have chosen is on one line by the time it gets here.

#include <paddock/job.hpp>
#include <string>

namespace paddock::rpc::wording {

inline constexpr std::string_view how_to_free_a_slot = "job_stop ends a job";

/// `completed, exit 2`, `killed (timeout), signal TERM`
std::string outcome(const Status& status);
/// The job's id, its outcome, who is left, its containment and its proof.
std::string job(const JobInfo& job);
/// What an excerpt lacks, and how `read_tool` gets it. Empty if it is whole.
std::string gaps(const Excerpt& excerpt, std::string_view read_tool);
/// With the next step, where there is one.
std::string job_reply(const JobReply& reply, bool by_offset);
/// With the next step, which is `advice` if that is for this error.
std::string refusal(const Error& error, std::pair<ErrorCode, std::string_view> advice);
/// For a job that is named in passing, in the reply about another.
std::string in_passing(const JobInfo& job);

// These are empty where there is nothing to say.
std::string who_is_left(const std::vector<Process>& processes);
/// `; cgroup, proof: kernel`
std::string held_by(const Status& status);
std::string persons_part(const Status& status);

/// Joins those that are not empty.
std::string sentences(std::initializer_list<std::string> parts);

}  // namespace paddock::rpc::wording
