#pragma once

#include <optional>
#include <paddock/callback.hpp>
#include <paddock/error.hpp>
#include <paddock/reading.hpp>
#include <paddock/status.hpp>
#include <paddock/view.hpp>
#include <string>
#include <vector>

namespace paddock {

struct RunOptions {
  /// Takes one of the owner's slots before anything starts. Otherwise the command becomes a job only if it
  /// outlasts the wait, leaves others running, or wrote more than fits.
  bool background = false;
  /// By default 10 s; 0 with `background` and nothing to wait for. However short it is, a start gets a moment
  /// in which to fail as an error. One that takes longer goes on as a job.
  std::optional<Duration> wait{};
  std::vector<std::string> until{};
  std::size_t max_bytes = default_max_bytes;
  std::string label{};  ///< By default the command itself.
  /// These two are as in `ReadOptions`.
  std::optional<Duration> quiet{};
  std::optional<std::uint16_t> until_port{};
  /// Changes the command for this start alone, such as to put it in a sandbox. It runs before the call
  /// returns.
  std::function<void(Command&)> adapt{};
};

/// Work that the host runs itself and reports on, such as a subagent.
struct HostJob {
  std::string kind{};  ///< The first part of its id: letters, digits, `_` and `-`. `term` is reserved.
  std::string label{};
  /// A request to stop, with the job's id and the reason. The job is `stopping` until the host settles it.
  std::function<void(std::string id, std::string reason)> on_stop{};
};

struct JobInfo {
  std::string id{};  ///< Empty for a command that ended without becoming a job.
  std::string owner{};
  std::string label{};  ///< Made safe to print on one line.
  Status status{};
  std::filesystem::path cwd{};   ///< Where the command was started.
  bool end_seen = false;         ///< It has settled, and a read or `take_settled` has told its owner.
  std::optional<LogFile> log{};  ///< Once output has been dropped from memory, if logs are on.
  std::string command{};         ///< Its start, on one line. The label, where no more is known.
};

struct JobReply : JobInfo {
  Excerpt output{};
  WaitEnd wait = WaitEnd::finished;
  /// The line in which `until` was found, whatever ended the wait. A long one is cut to what is near the
  /// match.
  std::optional<std::string> matched_line{};
  /// These two are set when a wait has run out: the time since the last output or the start, and all that is
  /// in the range.
  std::optional<Duration> silent_for{};
  std::vector<Process> running{};
  /// It could not become a job when its wait was over, so the call went on.
  bool had_no_slot = false;
};

struct WaitJobsOptions {
  /// By default, all the owner's jobs that are in progress, but for services: those that listen on a port, or
  /// whose command's exit the owner knows of.
  std::vector<std::string> ids{};
  bool all = false;                   ///< By default the first to finish ends the wait.
  std::optional<Duration> timeout{};  ///< Bounds the wait, and stops nothing.
};

struct AwaitedJobs {
  std::vector<JobInfo> jobs{};  ///< All that were waited for, finished or not.
  WaitEnd wait = WaitEnd::finished;
  std::vector<std::string> services{};  ///< The ids of those that were left out.
};

/// Refers to background work, which goes on without it.
class Job : public detail::WorkView {
 public:
  using WorkView::WorkView;

  [[nodiscard]] const std::string& id() const;
  [[nodiscard]] JobInfo info() const;

  /// Without an offset, moves the owner's one cursor, so that each byte is delivered once.
  JobReply read(const ReadOptions& options = {}) const;  // NOLINT(modernize-use-nodiscard): may be to skip.
  Pending read(const ReadOptions& options, Callback<JobReply> done) const;

  /// The end of the output, in at most that many lines. Consumes nothing.
  [[nodiscard]] std::string last_lines(std::size_t count) const;

  /// Until it has settled, or a stop is unconfirmed. Consumes no output.
  JobInfo wait(std::optional<Duration> timeout = std::nullopt) const;  // NOLINT(modernize-use-nodiscard)
  Pending wait(std::optional<Duration> timeout, Callback<JobInfo> done) const;

  /// A request, which returns at once. It leaves a finished job as it was. `grace` replaces the job's own
  /// period, and can only shorten a stop that is under way.
  void stop(const std::string& reason = "stopped", Requester requester = Requester::program,
            std::optional<Duration> grace = std::nullopt) const;
  /// What `Runtime::run` was given. Nothing for other work.
  [[nodiscard]] std::optional<Command> command() const;
  /// Stops it, waits for the proof, and runs its command as a new background job with the same label. Without
  /// the proof, nothing is started.
  [[nodiscard]] Result<JobReply> restart(const RunOptions& options = {}) const;
  Pending restart(const RunOptions& options, Callback<Result<JobReply>> done) const;
  /// Hands it to the person, as `paddock keep` does. Its keeper goes on alone. Windows refuses it.
  [[nodiscard]] Result<void> keep() const;
  /// Signals the command, or the program that its script is waiting for, and not the rest of the range.
  /// Refused once the command has exited, and on Windows.
  [[nodiscard]] Result<void> signal(int signal) const;
  /// Queues input for a command with `keep_stdin`, and returns at once. It is taken or refused whole: refused
  /// if more than 4 MiB would wait, or if nothing can read it any more.
  [[nodiscard]] Result<void> send(std::string_view input) const;
  /// Ends the input, after what is queued. A second call does nothing.
  [[nodiscard]] Result<void> close_input() const;

  /// For the host's own work. Refused once it has settled.
  [[nodiscard]] Result<void> append(std::string_view output) const;
  /// For the host's own work. The first settlement stands, and later ones do nothing. After a request to
  /// stop, `completed` counts as `killed`.
  [[nodiscard]] Result<void> settle(State state, const std::string& reason = {},
                                    const std::string& detail = {}) const;
};

}  // namespace paddock
