#pragma once

#include <memory>
#include <paddock/job.hpp>

#include "base/notifier.hpp"
#include "output/log.hpp"

namespace paddock::jobs {

/// What a job does. It feeds its entry through `Entry::append` and `Entry::on_work_changed`; the last such
/// call destroys it.
class Work {
 public:
  Work() = default;
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;
  virtual ~Work() = default;

  /// Cheap: `processes` and `wall` may be missing.
  [[nodiscard]] virtual const Status& facts() const = 0;
  [[nodiscard]] virtual Status status() const = 0;
  virtual void stop(const std::string& reason) = 0;

  [[nodiscard]] virtual bool starting() const { return false; }
  [[nodiscard]] virtual std::optional<Error> start_error() const { return std::nullopt; }
  /// Its main part has ended, and the rest has not followed.
  [[nodiscard]] virtual bool lingering() const { return false; }
  [[nodiscard]] virtual std::vector<Process> processes() const { return {}; }
};

/// One piece of an owner's work and its output. It is a job once the table has given it an id.
class Entry : public std::enable_shared_from_this<Entry> {
 public:
  Entry(std::string owner_name, std::string_view description);

  void attach(std::unique_ptr<Work> work) { work_ = std::move(work); }
  void append(std::string_view bytes);
  void on_work_changed();

  /// The first reason stands.
  void stop(const std::string& reason);
  /// Stops it with a reason that replaces any earlier one.
  void archive();

  [[nodiscard]] const Status& facts() const { return work_ ? work_->facts() : outcome_; }
  [[nodiscard]] bool settled() const { return facts().settled(); }
  /// Nothing more is to be expected soon: it has settled, or its stop is unconfirmed.
  [[nodiscard]] bool at_rest() const { return settled() || !facts().detail.empty(); }
  [[nodiscard]] JobInfo info() const;
  /// Null once it has settled.
  [[nodiscard]] Work* work() const { return work_.get(); }
  [[nodiscard]] const std::optional<Error>& start_error() const { return start_error_; }

  const std::string owner;
  const std::string label;
  std::string id;
  output::Log log;
  Notifier changed;
  Notifier grew;
  bool exit_reported = false;  ///< The owner knows that the command has exited, so that ends no more waits.

 private:
  std::unique_ptr<Work> work_;
  Status outcome_;
  std::optional<Error> start_error_;
  bool archived_ = false;
};

}  // namespace paddock::jobs
