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
    case State::kept: return "kept";
  }
  return {};
}

std::string_view name(Container::State state) {
  switch (state) {
    case Container::State::running: return "running";
    case Container::State::exited: return "exited";
    case Container::State::stopped: return "stopped";
    case Container::State::left: return "left";
    case Container::State::unknown: return "unknown";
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

std::string_view name(StopCause cause) {
  switch (cause) {
    case StopCause::request: return "request";
    case StopCause::timeout: return "timeout";
    case StopCause::memory_limit: return "memory_limit";
    case StopCause::job_limit: return "job_limit";
    case StopCause::archive: return "archive";
    case StopCause::shutdown: return "shutdown";
    case StopCause::keeper_lost: return "keeper_lost";
    case StopCause::leftovers: return "leftovers";
  }
  return {};
}

std::string_view name(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument: return "invalid_argument";
    case ErrorCode::program_not_found: return "program_not_found";
    case ErrorCode::program_not_executable: return "program_not_executable";
    case ErrorCode::bad_folder: return "bad_folder";
    case ErrorCode::containment_unavailable: return "containment_unavailable";
    case ErrorCode::cap_unenforceable: return "cap_unenforceable";
    case ErrorCode::untrusted_manager: return "untrusted_manager";
    case ErrorCode::keeper_missing: return "keeper_missing";
    case ErrorCode::limit_reached: return "limit_reached";
    case ErrorCode::unknown_id: return "unknown_id";
    case ErrorCode::wrong_owner: return "wrong_owner";
    case ErrorCode::refused: return "refused";
    case ErrorCode::shut_down: return "shut_down";
    case ErrorCode::system: return "system";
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
    case WaitEnd::uninspectable: return "uninspectable";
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
