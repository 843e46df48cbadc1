#pragma once

// The ledger is how any Paddock finds a range without asking its host, which may be suspended, dead, or a
// program that answers no questions. It is one file for each range, in the user's runtime folder: a series of
// `wire::Note`, to which all writers only append. The keeper holds a lock on the file, and removes it once
// the range is gone. So a record that can be locked has been abandoned.

#include <filesystem>
#include <optional>
#include <vector>

#include "containment/range_view.hpp"
#include "wire/wire.hpp"

namespace paddock::ledger {

/// Most ranges are gone by then, before anyone could look for them.
inline constexpr Duration time_unrecorded{200};

/// What the notes of one range add up to.
struct Record {
  std::filesystem::path path{};
  wire::Held held{};
  os::ProcessId leader{};
  wire::Name name{};
  std::optional<wire::Exited> exit{};
  std::vector<os::ProcessId> seen{};
  std::vector<containment::SparedProgram> spared{};
  std::optional<wire::Stopping> stop{};  ///< The first, unless an archive has replaced it.
  bool exited_before_stop = false;
  PersonsStop persons_stop = PersonsStop::none;
  bool is_to_be_kept = false;
  bool is_kept = false;
  wire::Containers containers{};
  std::optional<wire::Empty> end{};

  [[nodiscard]] containment::RangeView view() const;
};

/// One open record.
class RecordFile {
 public:
  /// For the keeper, which holds the lock for as long as this lives. Nothing if no record can be kept. The
  /// range runs all the same.
  static std::optional<RecordFile> create(const wire::Held& held);
  /// Nothing if it has gone, or if its keeper has yet to write the first note.
  static std::optional<RecordFile> open(const std::filesystem::path& path);

  void add(const wire::Note& note);
  /// Adds it, and wakes the keeper to read it.
  void tell_keeper(const wire::Note& note);
  /// With all that has been added so far, by anyone. The last note can still be read after the removal.
  const Record& read();
  /// False while the keeper lives, or another program sweeps, and once the record has been removed.
  bool try_lock();
  [[nodiscard]] bool is_removed() const;
  /// For the keeper, after someone has cleared out the runtime folder. Readers turn to the new file.
  void restore();
  /// With the range's spool.
  void remove() const;
  /// `read` then adds nothing.
  void close() { file_.close(); }

 private:
  RecordFile(const std::filesystem::path& path, os::Handle file)
      : record_{.path = path}, file_(std::move(file)) {}
  void read_notes();
  void take(wire::Note note);

  Record record_;
  os::Handle file_;
  wire::Decoder<wire::Note> notes_;
  std::size_t bytes_read_ = 0;
};

/// This user's, as far as their process ids are ours too.
std::vector<std::filesystem::path> record_paths();
/// The oldest first.
std::vector<Record> read_records();

/// Keeps a spared program in sight after its range has gone. The first to note one names it.
void note_spared(const containment::SparedProgram& program, const wire::Name& name,
                 const std::string& history_file);
struct SparedTree {
  Record record;               ///< The program is the only entry in its `spared`.
  os::ProcessTable processes;  ///< That program, and all that descends from it.
};
/// One for each that still lives.
std::vector<SparedTree> read_spared();

/// Stops what is left of the ranges whose keeper is dead, and removes their cgroups and records. It blocks
/// for as long as they need of their grace period, but for at most `agents_grace`, and then for their
/// containers.
void sweep();

}  // namespace paddock::ledger
