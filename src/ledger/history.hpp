#pragma once

// What Paddock has stopped, spared or had to kill. It is stored data, in the user's state folder.
//
// Version 1 is one line for each entry, with these fields between tabs: `1`, the time in milliseconds since
// 1970, then the event, id, owner, folder, why, command, processes and containers, and a full stop. The last
// two are lists, with `, ` between the items. No field holds a control character. A reader passes over any
// other line.
//
// Writers take no lock: each adds a whole line by one write. A full file is renamed to `history.old`, and
// readers take both.

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "wire/wire.hpp"

namespace paddock::ledger::history {

inline constexpr std::size_t most_entries = 1000;

enum class Event {
  stopped,
  killed,  ///< Its grace period ran out.
  unconfirmed,
  spared,
  kept,
};
std::string_view name(Event event);

struct Entry {
  Event event = Event::stopped;
  wire::Name name{};  ///< Of its command, only the words that cannot be secrets are written.
  std::string why{};
  std::vector<std::string> processes{};  ///< By the names of their programs.
  std::vector<Container> containers{};
  wire::Moment at = std::chrono::floor<Duration>(std::chrono::system_clock::now());
};

/// Empty if this user has no place for it.
std::string usual_file();
/// It does nothing without a file, and gives up on a disk that is slow.
void add(const std::string& file, const Entry& entry);
/// The newest, with the oldest first.
std::vector<Entry> read(const std::filesystem::path& file);

/// For `Entry::why`. A caller's own reason is left out, since it can be any text.
std::string why_stopped(const wire::Stopping& stop, PersonsStop by_person);
std::vector<std::string> names_of(const os::ProcessTable& processes);

}  // namespace paddock::ledger::history
