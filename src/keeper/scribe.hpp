#pragma once

#include "ledger/history.hpp"
#include "ledger/record.hpp"
#include "os/file/removal_watch.hpp"

namespace paddock::keeper {

/// Keeps one range's record in the ledger. Most ranges are over before anyone could look for them, so the
/// record is written once the range has an id, or has an owner and has lasted a while. Only a range that
/// nothing else would lead to, after the keeper's death, has its record from the start.
class Scribe {
 public:
  /// Call it before the command is started.
  Scribe(const wire::Launch& order, std::string boundary);
  Scribe(const Scribe&) = delete;
  Scribe& operator=(const Scribe&) = delete;
  /// Removes the record.
  ~Scribe();

  [[nodiscard]] const containment::Plan& plan() const { return held_.plan; }
  [[nodiscard]] bool has_history() const { return !held_.history.empty() && name_ != wire::Name(); }
  void note(wire::Note note);
  void note_leader(os::Pid pid);
  /// Of these members, it notes only the orphans. The rest are found from their parents, and change too
  /// often.
  void note_seen(const std::vector<os::ProcessId>& members);
  /// Does nothing if that stop stands in the record already.
  void note_stop(const wire::Stopping& stop);
  void note_person(const wire::Intervened& person) {
    persons_stop_ = std::max(persons_stop_, person.extent);
    note(person);
  }

  /// For a stop that has begun: what it is about to meet of a command that has exited.
  void note_targets(const os::ProcessTable& targets) { targets_ = ledger::history::names_of(targets); }
  /// With `takes_over`, the keeper stands in for the host from now on, and has the range's spool.
  void note_kept(bool takes_over);

  /// What other programs have added.
  struct News {
    std::optional<wire::Intervened> person{};
    std::optional<wire::Stopping> stop{};
    bool is_to_be_kept = false;
  };
  /// Also writes the record if that is due, and again if someone has removed it.
  News attend();
  /// How soon `attend` has something to write.
  [[nodiscard]] std::optional<Duration> due_in() const;
  /// Calls for `attend` when it becomes readable.
  [[nodiscard]] os::Native alarm() const { return watch_ ? watch_->news().native() : os::no_handle; }

 private:
  void write();
  void keep_in_place();
  void tell_history(const wire::Empty& end);

  wire::Held held_;
  wire::Name name_;
  std::vector<wire::Note> unwritten_;
  std::optional<os::Clock::time_point> due_at_;
  bool written_ = false;
  std::optional<ledger::RecordFile> file_;
  /// Only where the record is the one way to the range, since a user has few watches.
  std::optional<os::RemovalWatch> watch_;
  os::Pid leader_ = 0;  ///< 0 once it has exited.
  std::vector<os::ProcessId> orphans_;
  std::vector<std::string> targets_;
  std::vector<Container> containers_;
  std::optional<wire::Stopping> stop_;
  PersonsStop persons_stop_ = PersonsStop::none;
};

}  // namespace paddock::keeper
