#pragma once

#include <memory>
#include <paddock/job.hpp>

#include "base/draft.hpp"
#include "base/failure.hpp"
#include "lifecycle/lifecycle.hpp"
#include "output/log.hpp"
#include "range/context.hpp"
#include "range/discretion.hpp"
#include "range/input.hpp"
#include "range/scan.hpp"
#include "work/condition.hpp"
#include "work/log_store.hpp"

namespace paddock::work {

enum class Kind {
  range,  ///< From `Runtime::start`. It has no owner, and never an id.
  command,
  terminal,
  host_job,
  recorded,  ///< Another program's, which is known through the ledger.
};

/// One piece of work: whose it is, its output, and its lifecycle. `Range`, `Job` and `Terminal` are views of
/// it. The subclasses differ in where its news comes from: a keeper, the host's word, or a record.
class Work : public std::enable_shared_from_this<Work> {
 public:
  Work(range::Context& its_context, Kind its_kind, std::string its_owner, std::string_view description);
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;
  virtual ~Work() = default;

  [[nodiscard]] virtual const Lifecycle& lifecycle() const = 0;
  /// It lacks the processes and the ports, which take a scan.
  [[nodiscard]] virtual Status status() const = 0;
  [[nodiscard]] virtual range::Scan members() const { return {}; }
  [[nodiscard]] Draft<Status> full_status() const;
  [[nodiscard]] Draft<JobInfo> info() const;
  /// Set if the work never began, and the caller is to hear of that as an error.
  [[nodiscard]] virtual std::optional<Error> start_error() const { return std::nullopt; }
  /// Whether an orphan that has fallen to the host belongs here.
  [[nodiscard]] virtual bool claims(const os::ProcessEntry& /*orphan*/) const { return false; }
  /// Takes in the news that nothing announces.
  virtual void refresh() {}

  /// An empty reason means the cause's own. For `grace`, see `LiveRange::stop`.
  void stop(StopCause cause, const std::string& reason, std::optional<Duration> grace = std::nullopt) {
    request_stop({cause, reason, grace});
  }
  /// Call it before a stop that a person has asked for.
  virtual void note_persons_stop(PersonsStop extent) = 0;
  virtual Result<void> signal_command(int signal) = 0;
  virtual Result<range::Input*> input() = 0;
  /// To the person. It is running.
  virtual Result<void> hand_over() { return fail(ErrorCode::refused, "only a command can be kept"); }
  /// The runtime is shutting down.
  virtual void shut_down() = 0;
  /// It can wait no longer. The work settles now, without proof.
  virtual void abandon() {}

  /// The ways in which a read ends that are peculiar to this kind of work.
  virtual ConditionPtr outcome(const ReadOptions& options);

  /// The pid of a shell that is at its prompt, and so will start nothing more. Otherwise 0.
  [[nodiscard]] virtual os::Pid resting_shell() const { return 0; }

  /// Takes the output, or only looks at it, as the options say.
  Draft<Excerpt> read(const ReadOptions& options);
  /// Its output goes to a file there, once memory cannot hold it all.
  void keep_log_in(LogStore& store);
  /// Nobody can ask for its output any more.
  void remove_log();
  [[nodiscard]] Draft<std::optional<LogFile>> log_file() const;
  [[nodiscard]] std::size_t size_in_memory() const;
  /// Since its last output, or its start.
  [[nodiscard]] Duration silent_for() const { return os::since(last_output_at_); }

  [[nodiscard]] bool settled() const { return lifecycle().settled(); }
  /// Nothing is left for a stop to do.
  [[nodiscard]] virtual bool is_over() const { return settled(); }
  /// Whether the command itself has, whatever else it started.
  [[nodiscard]] virtual bool has_exited() const { return false; }
  [[nodiscard]] virtual bool has_unread_output() const { return log.has_more(log.cursor()); }
  /// The command has exited, and the rest of its range has not followed.
  [[nodiscard]] virtual bool lingering() const { return false; }
  [[nodiscard]] bool exit_is_news() const { return lingering() && !finish_reported; }

  /// Empty until the registry has given it one, and then constant.
  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] bool awaits_id() const { return id_requested_ && id_.empty(); }

  range::Context& context;
  const Kind kind;
  const std::string owner;
  const std::string label;
  std::string command_line = label;
  std::optional<Command> recipe;  ///< For a restart.
  bool is_replaced = false;       ///< By a restart, which may be under way.
  std::filesystem::path folder;
  range::Discretion discretion;
  output::Log log;
  Notifier changed;
  Notifier grew;
  /// The owner knows that the command has ended, so that ends no more waits.
  bool finish_reported = false;
  bool end_seen = false;

 protected:
  /// In pieces, so that a wait for some text sees all of it before any is dropped.
  void append(std::string_view bytes);
  /// The same, but it tells nobody.
  void store(std::string_view bytes);
  virtual void request_stop(const wire::Stopping& stop) = 0;
  virtual void on_id() {}
  virtual void hold_output(bool /*held*/) {}

 private:
  friend class Registry;
  std::string id_;
  bool id_requested_ = false;
  std::shared_ptr<LogWriter> log_writer_;
  os::Clock::time_point last_output_at_ = os::Clock::now();
};
using WorkPtr = std::shared_ptr<Work>;

/// Or is due none.
ConditionPtr has_its_id(const WorkPtr& work);
/// It has settled or its stop is unconfirmed, and it has any id that it is due.
ConditionPtr at_rest(const WorkPtr& work);
/// All that ends a read of any kind of work. A new kind of wait is added here.
ConditionPtr end_of_read(const WorkPtr& work, const ReadOptions& options);
/// The options, with `wait` set.
ReadOptions with_wait(ReadOptions options, Duration otherwise);

Draft<std::vector<JobInfo>> info_of(const std::vector<WorkPtr>& all);

}  // namespace paddock::work
