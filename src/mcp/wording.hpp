#pragma once

// The words of status lines. All that a command could have chosen is on one line by the time it gets here.

#include <paddock/job.hpp>
#include <paddock/terminal.hpp>
#include <string>

namespace paddock::mcp::wording {

/// `completed, exit 2`, `killed (timeout), signal TERM`
std::string outcome(const Status& status);
/// The job's id, its outcome, who is left, and its containment.
std::string job(const JobInfo& job);
/// What an excerpt lacks, and how `read_tool` gets it. Empty if it is whole.
std::string gaps(const Excerpt& excerpt, std::string_view read_tool);
/// With the next step, where there is one.
std::string job_reply(const JobReply& reply, bool by_offset);
std::string terminal(const TerminalInfo& terminal);
std::string terminal_reply(const TerminalReply& reply, bool by_offset);
std::string refusal(const Error& error);

/// Joins those that are not empty.
std::string sentences(std::initializer_list<std::string> parts);

}  // namespace paddock::mcp::wording
