#pragma once

#include "ledger/record_file.hpp"

namespace paddock::keeper {

/// Keeps one range's record in the ledger. Most ranges are over before anyone could look for them, so the
/// record is written once the range has an id, or has an owner and has lasted a while. Only a range that
/// nothing else would lead to, after the keeper's death, has its record from the start.
class Scribe {
 public:
  /// Call it before the command is started.
  Scribe(const wire::Launch& order, std::string cgroup);
  Scribe(const Scribe&) = delete;
  Scribe& operator=(const Scribe&) = delete;
  /// Removes the record.
  ~Scribe();

  void note(wire::Note note);
  void note_leader(os::Pid pid);
  /// Writes the record if that is due, and answers with a stop that has newly been asked for.
  std::optional<wire::Stopping> attend();
  /// How soon `attend` has something to write.
  [[nodiscard]] std::optional<Duration> due_in() const;

 private:
  void write();

  wire::Held held_;
  std::vector<wire::Note> unwritten_;
  std::optional<os::Clock::time_point> due_at_;
  bool written_ = false;
  std::optional<ledger::RecordFile> file_;
  std::optional<wire::Stopping> stop_;
};

}  // namespace paddock::keeper
