#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <paddock/callback.hpp>
#include <paddock/command.hpp>
#include <paddock/error.hpp>
#include <paddock/job.hpp>
#include <paddock/range.hpp>
#include <paddock/terminal.hpp>
#include <string>
#include <vector>

// The CMake package defines this as the path of its keeper.
#ifndef PADDOCK_KEEPER_HINT
#define PADDOCK_KEEPER_HINT ""
#endif

namespace paddock {

struct RuntimeOptions {
  /// How long a stop waits between asking and killing.
  Duration grace = std::chrono::seconds(3);
  /// By default each command gets the strongest that works. One named here is used, or the start fails.
  std::optional<Containment> containment{};
  /// Called at most once: the first time that a command falls back to a weaker containment.
  Callback<std::string> on_note{};
  /// Keeps idle keepers for later commands, which halves the cost of a start. A keeper has the user id,
  /// limits and sandbox that the host had when it was born: leave this off if those change.
  bool reuse_keepers = false;
  /// Runs `Command::script`. By default bash, `sh` without it, and `cmd.exe` on Windows.
  std::string shell{};
  /// The `paddock-keeper` program. By default it is looked for beside the host's program, then where
  /// the CMake package had it, then in `PATH`.
  std::filesystem::path keeper{};
  /// Where callbacks run; by default, one after another on a thread of the runtime's. It must only queue
  /// the function, to be run in order, and must not call Paddock itself.
  std::function<void(std::function<void()>)> executor{};

  /// How many jobs an owner may have running or stopping.
  std::size_t max_jobs = 10;
  Callback<JobInfo> on_job_settled{};
  /// Holds the counters that keep ids unique across restarts. By default `$XDG_STATE_HOME/paddock`.
  std::filesystem::path state_folder{};
  /// How much of a job's output goes to a file, once memory cannot hold it all. 0 keeps output off the disk.
  std::uint64_t log_size = 0;
  /// With no slot free, a foreground command may run for this long. Then it is stopped, with the reason
  /// `job limit`.
  Duration max_wait = std::chrono::seconds(50);
};

struct Listing {
  std::vector<JobInfo> jobs{};            ///< In start order.
  std::vector<TerminalInfo> terminals{};  ///< Those that are not closed.
};

struct StoppedProcesses {
  std::vector<Process> gone{};
  std::vector<Process> remaining{};  ///< They have outlived the kill.
};

/// Owns all ranges, jobs and terminals. Thread-safe. It installs no signal handler, reaps no child of the
/// host's, never exits and prints nothing.
class Runtime {
 public:
  /// Throws `std::system_error` if the system has no thread or descriptor for it.
  explicit Runtime(RuntimeOptions options = {}, const char* keeper_hint = PADDOCK_KEEPER_HINT);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  /// Returns once the program runs, or with the reason that it cannot. If the timeout comes first, the
  /// range is `killed` and the program never runs.
  Result<Range> start(const Command& command, const RangeOptions& options = {});
  Pending start(const Command& command, const RangeOptions& options, Callback<Result<Range>> done);
  /// The same without waiting, so that the range can be fed and stopped while it starts. `Range::started`
  /// tells how that went.
  Result<Range> launch(const Command& command, const RangeOptions& options = {});

  /// Runs the user's login shell, for at most 10 s, and has all later commands inherit its environment in
  /// place of the host's. Call it before any other thread uses the runtime. Windows has no such shell, and
  /// nothing changes.
  Result<void> use_login_environment();

  // An owner is the chat that work belongs to. This separates chats; it is no security boundary.

  /// Runs a command for an owner, and answers with its output so far. Cancelling stops a foreground command.
  Result<JobReply> run(const std::string& owner, const Command& command, const RunOptions& options = {});
  Pending run(const std::string& owner, const Command& command, const RunOptions& options,
              Callback<Result<JobReply>> done);
  /// Waits only for the id counter.
  Result<Job> start_job(const std::string& owner, HostJob job);
  Pending start_job(const std::string& owner, HostJob job, Callback<Result<Job>> done);

  /// Refuses another owner's. Wherever an owner gives an id, a label will do: of the one such piece of work
  /// that is in progress, or else of the newest.
  [[nodiscard]] Result<Job> job(const std::string& owner, const std::string& id) const;
  /// Whoever owns it.
  [[nodiscard]] Result<Job> job(const std::string& id) const;
  /// In start order. Without an owner, everyone's. It waits for those that are just getting their ids.
  [[nodiscard]] std::vector<Job> jobs(const std::optional<std::string>& owner = std::nullopt) const;
  Pending jobs(const std::optional<std::string>& owner, Callback<std::vector<Job>> done) const;
  /// How all the owner's jobs and terminals stand.
  [[nodiscard]] Listing list(const std::string& owner) const;
  Pending list(const std::string& owner, Callback<Listing> done) const;
  /// Waits for the first or all of several jobs. One has finished when it has settled or its stop is
  /// unconfirmed, or when its command has exited and left others running, and its owner has yet to hear that.
  /// Consumes no output.
  Result<AwaitedJobs> wait_jobs(const std::string& owner, const WaitJobsOptions& options = {});
  Pending wait_jobs(const std::string& owner, const WaitJobsOptions& options,
                    Callback<Result<AwaitedJobs>> done);
  /// The owner's jobs and terminals that listen on a TCP port.
  [[nodiscard]] std::vector<JobInfo> listeners(const std::string& owner) const;
  /// Everyone's commands that are running in the foreground. One has no id unless it becomes a job.
  [[nodiscard]] std::vector<Job> foreground_commands() const;
  /// The owner's jobs that have settled since this was last asked.
  std::vector<JobInfo> take_settled(const std::string& owner);

  /// Starts `command.argv`, or else the user's shell, on a new terminal. An interactive bash, zsh, fish or
  /// PowerShell is watched. Cancelling closes it.
  Result<OpenedTerminal> open_terminal(const std::string& owner, const Command& command,
                                       const TerminalOptions& options = {});
  Pending open_terminal(const std::string& owner, const Command& command, const TerminalOptions& options,
                        Callback<Result<OpenedTerminal>> done);
  [[nodiscard]] Result<Terminal> terminal(const std::string& owner, const std::string& id) const;
  [[nodiscard]] Result<Terminal> terminal(const std::string& id) const;
  /// All that are not closed. Without an owner, everyone's.
  [[nodiscard]] std::vector<Terminal> terminals(const std::optional<std::string>& owner = std::nullopt) const;

  /// Stops all the owner's work with the reason `session archived`. Answers with the jobs that were in
  /// progress, once all has settled or is unconfirmed. The owner may start new work afterwards.
  std::vector<JobInfo> archive(const std::string& owner);
  Pending archive(const std::string& owner, Callback<std::vector<JobInfo>> done);

  /// Stops one process of any range, with the descendants that it has: asks, waits the grace period, and
  /// kills. It blocks until then. Any other pid is refused with `unknown_id`.
  Result<StoppedProcesses> stop_process(std::int64_t pid, Requester requester = Requester::program);

  /// Ends everything: asks all ranges, and waits at most 500 ms. Their keepers then wait out the grace period
  /// and kill, even after the host has gone. As process 1 it waits for that. It claims no proof.
  /// Later starts fail. The destructor calls it.
  void shutdown();

 protected:
  explicit Runtime(std::shared_ptr<detail::Core> core) : core_(std::move(core)) {}
  std::shared_ptr<detail::Core> core_;
};

}  // namespace paddock
