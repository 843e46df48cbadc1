#include <paddock/reading.hpp>
#include <paddock/status.hpp>
#include <paddock/terminal.hpp>

namespace paddock {

std::string_view name(Containment containment) {
  switch (containment) {
    case Containment::systemd_scope: return "systemd-scope";
    case Containment::cgroup: return "cgroup";
    case Containment::job_object: return "job-object";
    case Containment::subreaper: return "subreaper";
    case Containment::process_group: return "process-group";
  }
  return {};
}

std::string_view name(State state) {
  switch (state) {
    case State::running: return "running";
    case State::stopping: return "stopping";
    case State::completed: return "completed";
    case State::killed: return "killed";
    case State::failed: return "failed";
  }
  return {};
}

std::string_view name(Proof proof) {
  switch (proof) {
    case Proof::kernel: return "kernel";
    case Proof::observed: return "observed";
  }
  return {};
}

std::string_view name(WaitEnd end) {
  switch (end) {
    case WaitEnd::finished: return "finished";
    case WaitEnd::matched: return "matched";
    case WaitEnd::output: return "output";
    case WaitEnd::input: return "input";
    case WaitEnd::exited: return "exited";
    case WaitEnd::elapsed: return "elapsed";
    case WaitEnd::quiet: return "quiet";
    case WaitEnd::listening: return "listening";
  }
  return {};
}

std::string_view name(TerminalState state) {
  switch (state) {
    case TerminalState::open: return "open";
    case TerminalState::exited: return "exited";
    case TerminalState::closed: return "closed";
  }
  return {};
}

std::string_view name(Activity activity) {
  switch (activity) {
    case Activity::idle: return "idle";
    case Activity::busy: return "busy";
    case Activity::unknown: return "unknown";
  }
  return {};
}

}  // namespace paddock
