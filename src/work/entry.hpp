#pragma once

#include <memory>
#include <paddock/job.hpp>

#include "base/deferred.hpp"
#include "lifecycle/lifecycle.hpp"
#include "os/process/process.hpp"
#include "output/log.hpp"
#include "work/condition.hpp"

namespace paddock::work {

enum class Kind {
  range,  ///< From `Runtime::start`. It has no owner, and never an id.
  command,
  host_job,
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
  virtual void note_persons_stop() = 0;
  /// The runtime is shutting down, and can give it this long.
  virtual void shut_down(Duration grace) = 0;
  /// That time is over. It settles now, without proof.
  virtual void abandon() {}

  /// The ways in which a read of this kind of work ends: the work is done, or has printed what was asked for.
  virtual ConditionPtr outcome(const ReadOptions& options);
  /// Reads a job's output, after a wait that ended for that reason.
  Deferred<JobReply> read(const ReadOptions& options, WaitEnd why);

  [[nodiscard]] bool settled() const { return lifecycle().settled(); }
  /// Nothing is left for a stop to do.
  [[nodiscard]] virtual bool is_over() const { return settled(); }
  /// Whether the command itself has, whatever else it started.
  [[nodiscard]] virtual bool has_exited() const { return false; }
  [[nodiscard]] virtual bool has_unread_output() const { return log.has_more(log.cursor()); }
  /// Its main part has ended, and the rest has not followed.
  [[nodiscard]] virtual bool lingering() const { return false; }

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

 private:
  friend class Registry;
  std::string id_;
  bool id_requested_ = false;
};
using EntryPtr = std::shared_ptr<Entry>;

/// Or is due none.
ConditionPtr has_its_id(const EntryPtr& entry);
/// It has settled or its stop is unconfirmed, and it has any id that it is due.
ConditionPtr at_rest(const EntryPtr& entry);
/// All that ends a read of any kind of work. A new kind of wait is added here.
ConditionPtr end_of_read(os::Loop& loop, const EntryPtr& entry, const ReadOptions& options);
/// The options, with `default_wait` replaced: by 10 s if there is text to wait for, and else by `otherwise`.
ReadOptions with_wait(ReadOptions options, Duration otherwise);

}  // namespace paddock::work
