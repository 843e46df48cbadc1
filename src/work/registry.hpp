#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "work/id_counter.hpp"
#include "work/range_work.hpp"
#include "work/recorded_work.hpp"
#include "work/retention.hpp"

namespace paddock::work {

/// What an owner's slots and lists are counted by.
enum class Group { jobs, terminals };
constexpr Group group_of(Kind kind) { return kind == Kind::terminal ? Group::terminals : Group::jobs; }

/// All the work of one runtime: who owns it, which of it has a slot and an id, and what is kept of it. Work
/// lives here until it has settled, whoever else lets go of it; one with an id stays until it is
/// cleared.
class Registry {
 public:
  Registry(range::Context& context, IdCounter& ids, LogStore& logs, std::size_t job_slots,
           Callback<const Work&> on_job_settled);

  /// Adds the work and begins its launch, whose outcome the work tells.
  Result<void> launch(const std::shared_ptr<RangeWork>& work, Result<range::Request> request);
  void give_log(Work& work) { work.keep_log_in(logs_); }
  /// For work that has no range.
  Result<void> add(const WorkPtr& work);

  using ShownTo = RecordedWork::ShownTo;
  /// It takes no slot, and does not end with the runtime. Does nothing if its id is known.
  void borrow(ledger::RecordFile file, ShownTo shown_to);

  [[nodiscard]] Result<void> check_slot(const std::string& owner, Group group) const;
  /// Gives it one of its owner's slots until it settles, and an id as soon as its start has not failed.
  void admit(const WorkPtr& work, std::string id_prefix);
  [[nodiscard]] bool is_admitted(const Work& work) const;
  /// For one that was admitted, and whose caller cannot wait for its start any longer.
  void request_id(Work& work);

  /// Without an owner, whoever's it is. With one, a label will do for the id.
  [[nodiscard]] Result<WorkPtr> find(const std::string& id, const std::optional<std::string>& owner,
                                     Group group) const;
  /// In start order, with or without an id. Without an owner, all that there are.
  [[nodiscard]] std::vector<WorkPtr> entries(const std::optional<std::string>& owner) const;
  /// The owner's jobs that have settled since this was last asked.
  std::vector<WorkPtr> take_settled(const std::string& owner);

  /// Asks all the owner's work to stop, in start order. Answers with what was in progress.
  std::vector<WorkPtr> archive(const std::string& owner);

  /// Refuses new work, and begins to stop all.
  void shut_down();
  /// Whether every range has settled and every keeper is reaped.
  [[nodiscard]] bool all_gone() const { return live_ranges_ == 0 && context_.keepers.empty(); }
  /// Whether any is neither settled nor unconfirmed.
  [[nodiscard]] bool has_work_in_progress() const;
  /// Settles what is left, and drops the host's function.
  void abandon_all();
  /// Tells when `all_gone` may have changed.
  Notifier shrunk;

 private:
  using Serial = std::uint64_t;
  struct Row {
    enum class Stage { foreground, admitted, borrowed, finished, announced };
    WorkPtr work;
    Notifier::Subscription subscription{};
    Stage stage = Stage::foreground;
    ShownTo shown_to = ShownTo::all;
    std::string id_prefix{};
    std::uint64_t lasting_descriptors = 0;  ///< 0 unless it has a live range.
    std::uint64_t descriptors_to_pass = 0;  ///< The command's own, until it has started.
  };

  Row& row_for(const WorkPtr& work);
  [[nodiscard]] const Row* row_of(const Work& work) const;
  /// Those in progress, or else the newest.
  [[nodiscard]] std::vector<WorkPtr> with_label(const std::string& label, const std::string& owner,
                                                Group group) const;
  void update(Row& row);
  void erase(const Work& work);
  [[nodiscard]] Result<void> check_open() const;

  range::Context& context_;
  IdCounter& ids_;
  LogStore& logs_;
  std::size_t job_slots_;
  Callback<const Work&> on_job_settled_;
  std::map<Serial, Row> rows_;
  std::unordered_map<const Work*, Serial> serials_;
  std::map<std::string, std::map<Serial, Row*>> by_owner_;
  std::map<std::string, WorkPtr> by_id_;
  Retention finished_jobs_;
  Retention finished_terminals_;
  Notifier::Subscription keeper_gone_;
  Serial next_serial_ = 0;
  std::size_t live_ranges_ = 0;
  std::uint64_t descriptors_ = 0;
  bool closed_ = false;
};

}  // namespace paddock::work
