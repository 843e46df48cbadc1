#pragma once

#include <memory>
#include <paddock/job.hpp>

#include "base/deferred.hpp"
#include "lifecycle/lifecycle.hpp"
#include "os/process/process.hpp"
#include "output/log.hpp"
#include "work/condition.hpp"
#include "work/log_store.hpp"

namespace paddock::work {

enum class Kind {
  range,  ///< From `Runtime::start`. It has no owner, and never an id.
  command,
  host_job,
  borrowed,  ///< Another program's job, which only its owner sees here.
  terminal,
};

/// One piece of work: whose it is, its output, and its lifecycle. Each kind is a subclass.
class Entry : public std::enable_shared_from_this<Entry> {
 public:
  Entry(Kind its_kind, std::string its_owner, std::string_view description);
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  virtual ~Entry() = default;

  [[nodiscard]] virtual const Lifecycle& lifecycle() const = 0;
  [[nodiscard]] virtual Deferred<Status> status() const = 0;
  [[nodiscard]] virtual Deferred<std::vector<Process>> processes() const {
    return already(std::vector<Process>());
  }
  [[nodiscard]] Deferred<JobInfo> info() const;
  /// Set if the work never began, and the caller is to hear of that as an error.
  [[nodiscard]] virtual std::optional<Error> start_error() const { return std::nullopt; }
  /// Whether an orphan that has fallen to the host belongs here.
  [[nodiscard]] virtual bool claims(const os::ProcessEntry& /*orphan*/) const { return false; }

  /// An empty reason means the cause's own.
  virtual void stop(StopCause cause, const std::string& reason) = 0;
  /// Call it before a stop that a person has asked for.
  virtual void note_persons_stop(PersonsStop extent) = 0;
  /// The runtime is shutting down, and can give it this long.
  virtual void shut_down(Duration grace) = 0;
  /// That time is over. It settles now, without proof.
  virtual void abandon() {}

  /// The ways in which a read ends that are peculiar to this kind of work.
  virtual ConditionPtr outcome(const ReadOptions& options);
  /// Null for work that has no processes.
  virtual ConditionPtr listens_on(std::uint16_t /*port*/) { return nullptr; }

  /// Its output goes to a file there, once memory cannot hold it all.
  void keep_log_in(LogStore& store);
  /// Nobody can ask for its output any more.
  void remove_log();
  /// Since its last output, or its start.
  [[nodiscard]] Duration silent_for() const { return os::since(last_output_at_); }

  [[nodiscard]] bool settled() const { return lifecycle().settled(); }
  /// Nothing is left for a stop to do.
  [[nodiscard]] virtual bool is_over() const { return settled(); }
  /// Whether the command itself has, whatever else it started.
  [[nodiscard]] virtual bool has_exited() const { return false; }
  [[nodiscard]] virtual bool has_unread_output() const { return log.has_more(log.cursor()); }
  /// Its main part has ended, and the rest has not followed.
  [[nodiscard]] virtual bool lingering() const { return false; }
  [[nodiscard]] bool exit_is_news() const { return lingering() && !finish_reported; }

  /// Empty until the registry has given it one, and then constant.
  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] bool awaits_id() const { return id_requested_ && id_.empty(); }

  const Kind kind;
  std::string owner;  ///< Only the registry changes it.
  const std::string label;
  std::filesystem::path folder;
  output::Log log;
  Notifier changed;
  Notifier grew;
  /// The owner knows that the command has ended, so that ends no more waits.
  bool finish_reported = false;
  bool end_seen = false;

 protected:
  void append(std::string_view bytes);
  virtual void on_id() {}
  virtual void hold_output(bool /*held*/) {}

 private:
  friend class Registry;
  std::string id_;
  bool id_requested_ = false;
  std::shared_ptr<LogWriter> log_writer_;
  os::Clock::time_point last_output_at_ = os::Clock::now();
};
using EntryPtr = std::shared_ptr<Entry>;

/// Or is due none.
ConditionPtr has_its_id(const EntryPtr& entry);
/// It has settled or its stop is unconfirmed, and it has any id that it is due.
ConditionPtr at_rest(const EntryPtr& entry);
/// All that ends a read of any kind of work. A new kind of wait is added here.
ConditionPtr end_of_read(os::Loop& loop, const EntryPtr& entry, const ReadOptions& options);
/// The options, with `wait` set.
ReadOptions with_wait(ReadOptions options, Duration otherwise);

}  // namespace paddock::work
