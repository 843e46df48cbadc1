#pragma once

// An engine is reached through the user's own client, which knows its contexts, its credentials and its
// versions.

#include "engine/invocation.hpp"
#include "os/system/handle.hpp"
#include "wire/claim.hpp"

namespace paddock::engine {

/// For a question that an engine can answer at once.
inline constexpr Duration time_to_answer = std::chrono::seconds(5);

struct Answer {
  bool succeeded = false;
  std::string output{};
};

/// Runs the program with no input, and kills it when the time is up or `called_off` becomes readable.
Answer run_client(const Words& argv, const Words& environment, Duration limit = time_to_answer,
                  os::Native called_off = os::no_handle);

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Whether that is waiting for this child. A host that adopts orphans must neither reap nor kill it.
bool is_running_client(os::Pid pid);

/// How a container stands.
struct Sight {
  wire::Ward ward{};
  bool is_running = false;
  bool is_meant_to_last = false;
  std::string service{};
  bool is_one_off = false;
};

/// Those that pass the filters of `ps`, running or not. Nothing if the engine does not answer.
std::optional<std::vector<Sight>> look(const wire::Claim& claim, const Words& filters);

}  // namespace paddock::engine
