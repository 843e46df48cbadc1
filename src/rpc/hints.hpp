#pragma once

// One line on why a command did not do what was meant, and the way out. A wrong hint would mislead, so each
// needs evidence that leaves no doubt. These are empty without it.

#include <paddock/runtime.hpp>
#include <set>

namespace paddock::rpc::hints {

/// Whether the host's `PATH` has only the system's folders, as for a program that a desktop started.
bool host_has_bare_path();

/// What is known of how the command was started. A read of a job has only the defaults.
struct Start {
  std::string script{};
  bool had_no_input = false;
  bool had_bare_path = false;
};

std::string for_reply(const Start& start, const JobReply& reply);

/// Those that this command wanted, and has not got.
std::set<std::uint16_t> ports_missed(const Start& start, const JobReply& reply,
                                     std::optional<std::uint16_t> awaited);
/// Names the work, other than `job`, that listens on one of them, or says that a stranger does.
std::string port_holder(const std::set<std::uint16_t>& ports, const Listing& all, const std::string& job);

}  // namespace paddock::rpc::hints
