// The host has only the two pipes. The keeper makes the pseudoconsole from their other ends, and resizes it.

#include "base/failure.hpp"
#include "os/ipc/pipe.hpp"
#include "os/terminal/pty.hpp"

namespace paddock::os {

Result<Pty::Ends> Pty::open(int /*cols*/, int /*rows*/) {
  auto input = pipe_to_child();
  if (!input) return fail(input.error());
  auto output = pipe_from_child();
  if (!output) return fail(output.error());
  Ends ends{.theirs = {}, .output = std::move(output->ours), .input = std::move(input->ours)};
  ends.theirs.push_back(std::move(input->theirs));
  ends.theirs.push_back(std::move(output->theirs));
  return ends;
}

void Pty::close() {}
void Pty::resize(int /*cols*/, int /*rows*/) const {}
void Pty::resume_output() const {}
bool Pty::repaints() { return true; }

// The console takes all input at once, and shows nothing of its modes, its queue or its readers.
Pty::Modes Pty::modes() const { return {}; }
bool Pty::has_unread_input() const { return false; }
bool Pty::has_any_input() const { return false; }
std::string Pty::take_input() const { return {}; }
std::uint64_t Pty::device() const { return 0; }
Pty::Awaited Pty::is_awaited_by(std::uint64_t /*device*/, const ProcessTable& /*foreground*/,
                                const ProcessTable& /*members*/) {
  return Awaited::unknown;
}

bool Pty::has_job_control() { return false; }
Pid Pty::foreground_group() const { return 0; }
bool Pty::signal_foreground(Signal /*signal*/) const { return false; }

}  // namespace paddock::os
