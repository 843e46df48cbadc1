#pragma once

// The ledger is how any Paddock finds a range without its host, which may be suspended or dead. It is one
// file for each range, in the user's runtime folder: a series of `wire::Note`, to which all writers only
// append. The keeper holds a lock on the file, and removes it once the range is gone. So a record that can be
// locked has been abandoned.
//
// Windows has none. Nothing is suspended there, and a job dies with its keeper.

#include <optional>
#include <vector>

#include "containment/range_view.hpp"
#include "wire/wire.hpp"

namespace paddock::ledger {

/// What the notes of one range add up to.
struct Record {
  std::string path{};
  wire::Held held{};
  os::ProcessId leader{};
  wire::Name name{};  ///< Empty for a range that has no owner.
  std::optional<wire::Exited> exit{};
  std::vector<containment::SparedProgram> spared{};
  std::optional<wire::Stopping> stop{};  ///< One that was asked for through the record.
  std::optional<wire::Empty> end{};

  /// Adds the whole notes that are in there.
  void take(wire::Decoder<wire::Note>& notes);
  [[nodiscard]] containment::RangeView view() const;
};

/// This user's, as far as their process ids are ours too.
std::vector<Record> read_records();

/// Asks the keepers of all these to stop, and returns the records as they are once each range is gone, or
/// should have been. What has no keeper any more is swept, and what had already ended is left out.
std::vector<Record> stop(const std::vector<Record>& records, const wire::Stopping& request);

/// Kills what is left of the ranges whose keeper is dead, and removes their cgroups and records.
void sweep();

}  // namespace paddock::ledger
