#include "ledger/record.hpp"

#include <algorithm>
#include <array>

#include "base/overloaded.hpp"
#include "base/titles.hpp"
#include "ledger/history.hpp"
#include "ledger/spool.hpp"
#include "os/file/file.hpp"
#include "os/file/scratch.hpp"
#include "os/host/host.hpp"
#include "os/process/traces.hpp"
#include "text/path.hpp"

namespace paddock::ledger {
namespace {

constexpr std::string_view record_suffix = ".range";
constexpr std::string_view spared_suffix = ".spared";

/// The folder may be shared with another pid namespace, an earlier boot or another version of Paddock, whose
/// records would mean strangers here.
std::string name_prefix() { return std::string(wire::version) + "-" + os::pid_space() + "-"; }

std::vector<std::filesystem::path> paths_that_end(std::string_view suffix) {
  auto paths = os::runtime_files(suffix);
  std::erase_if(
      paths, [](const auto& path) { return !text::from_path(path.filename()).starts_with(name_prefix()); });
  return paths;
}

std::vector<Record> read_all(const std::vector<std::filesystem::path>& paths) {
  std::vector<Record> records;
  for (const auto& path : paths) {
    if (auto file = RecordFile::open(path)) records.push_back(file->read());
  }
  std::ranges::sort(records, {}, [](const Record& record) { return record.held.since; });
  return records;
}

/// It clears the rest away.
std::vector<Record> living_spared() {
  std::vector<Record> records = read_all(paths_that_end(spared_suffix));
  std::erase_if(records, [](const Record& record) {
    if (!record.spared.empty() && os::is_alive(record.spared.front().id)) return false;
    std::error_code gone;
    std::filesystem::remove(record.path, gone);
    return true;
  });
  return records;
}

os::ProcessTable processes_of_spared(const Record& record, const os::ProcessTable& table) {
  const os::ProcessId root = record.spared.front().id;
  os::ProcessTable found = os::with_descendants(table, [&](const os::ProcessEntry& entry) {
    return entry.id == root || (entry.id.start >= root.start && os::author_of_mark(entry.id.pid) == root.pid);
  });
  // A drain may serve several, and ends by itself.
  std::erase_if(found,
                [](const os::ProcessEntry& entry) { return entry.zombie || entry.name == titles::drain; });
  return found;
}

}  // namespace

containment::RangeView Record::view() const {
  auto recalled = containment::RangeView::recall(held.plan, held.keeper, leader);
  std::vector<os::ProcessId> ids(spared.size());
  std::ranges::transform(spared, ids.begin(), &containment::SparedProgram::id);
  recalled.set_seen(seen);
  recalled.set_spared(std::move(ids));
  return recalled;
}

std::optional<RecordFile> RecordFile::create(const wire::Held& held) {
  const auto folder = os::runtime_folder();
  if (!folder) return std::nullopt;
  const auto path = *folder / (name_prefix() + os::random_token().append(record_suffix));
  RecordFile made(path, os::open_shared(path, os::Opening::anew));
  if (!made.file_) return std::nullopt;
  made.record_.held = held;
  // Nobody else tries the lock of an empty record.
  if (made.try_lock() && os::write_all(made.file_.native(), wire::encode_note(held))) return made;
  made.remove();
  return std::nullopt;
}

std::optional<RecordFile> RecordFile::open(const std::filesystem::path& path) {
  RecordFile opened(path, os::open_shared(path, os::Opening::existing));
  if (opened.read().held.keeper.pid == 0) return std::nullopt;
  return opened;
}

void RecordFile::add(const wire::Note& note) { os::write_all(file_.native(), wire::encode_note(note)); }

void RecordFile::tell_keeper(const wire::Note& note) {
  read();  // It may have been restored.
  add(note);
  os::send(record_.held.keeper, {os::Signal::resume});
}

const Record& RecordFile::read() {
  if (os::Handle restored = is_removed() && !record_.end
                                ? os::open_shared(record_.path, os::Opening::existing)
                                : os::Handle()) {
    file_ = std::move(restored);
    notes_ = {};
    bytes_read_ = 0;
  }
  read_notes();
  return record_;
}

void RecordFile::read_notes() {
  std::array<char, 4096> buffer;
  for (std::string_view bytes; !(bytes = os::read_at(file_, bytes_read_, buffer)).empty();) {
    notes_.feed(bytes);
    bytes_read_ += bytes.size();
  }
  while (auto note = notes_.next()) take(std::move(*note));
}

void RecordFile::restore() {
  read_notes();
  std::string notes(bytes_read_, '\0');
  os::Handle file = os::runtime_folder() ? os::open_shared(record_.path, os::Opening::anew) : os::Handle();
  if (!file) return;
  if (!os::try_lock(file) || !os::write_all(file.native(), os::read_at(file_, 0, notes))) return remove();
  file_ = std::move(file);
}

void RecordFile::take(wire::Note note) {
  std::visit(
      Overloaded{
          [&](wire::Held& held) { record_.held = std::move(held); },
          [&](wire::Led& led) { record_.leader = led.leader; },
          [&](wire::Name& name) { record_.name = std::move(name); },
          [&](wire::Exited& exit) { record_.exit = exit; },
          [&](wire::Seen& seen) { record_.seen = std::move(seen.processes); },
          [&](wire::Spared& spared) { record_.spared = std::move(spared.programs); },
          [&](wire::Stopping& stop) {
            if (!record_.stop) record_.exited_before_stop = record_.exit.has_value();
            if (!record_.stop || stop.cause == StopCause::archive) record_.stop = std::move(stop);
          },
          [&](wire::Intervened& by) { record_.persons_stop = std::max(record_.persons_stop, by.extent); },
          [&](wire::Keep& /*request*/) { record_.is_to_be_kept = true; },
          [&](wire::Kept& /*done*/) { record_.is_kept = true; },
          [&](wire::Containers& containers) { record_.containers = std::move(containers); },
          [&](wire::Empty& end) { record_.end = end; },
      },
      note);
}

// A keeper removes its record before it lets go of the lock, and may then live on to hold another range.
bool RecordFile::try_lock() { return os::try_lock(file_) && !is_removed(); }

bool RecordFile::is_removed() const { return os::is_removed(file_); }

void RecordFile::remove() const {
  std::error_code gone;
  std::filesystem::remove(record_.path, gone);
  if (record_.held.attachment == wire::Attachment::caller)
    std::filesystem::remove(spool_path(record_.path.parent_path(), record_.held.host), gone);
}

std::vector<std::filesystem::path> record_paths() { return paths_that_end(record_suffix); }

std::vector<Record> read_records() { return read_all(record_paths()); }

void note_spared(const containment::SparedProgram& program, const wire::Name& name,
                 const std::string& history_file) {
  const auto folder = os::runtime_folder();
  if (!folder || program.command.starts_with(titles::kept)) return;  // That has a record of its own.
  const std::string id = std::to_string(program.id.pid) + "-" + std::to_string(program.id.start);
  const os::Handle file =
      os::open_shared(*folder / (name_prefix() + id).append(spared_suffix), os::Opening::anew);
  if (!file) return;
  const wire::Held held{.keeper = {os::own_pid()}, .since = os::Clock::now()};
  os::write_all(file.native(), wire::encode_note(held) + wire::encode_note(name) +
                                   wire::encode_note(wire::Spared{{program}}));
  history::add(history_file,
               {history::Event::spared, {name.id, name.owner, program.command, name.folder}, "it is yours"});
  living_spared();  // Or those of a person who never looks would pile up.
}

std::vector<SparedTree> read_spared() {
  const std::vector<Record> records = living_spared();
  const os::ProcessTable table = records.empty() ? os::ProcessTable() : os::process_table();
  std::vector<SparedTree> trees;
  trees.reserve(records.size());
  for (const Record& record : records) trees.push_back({record, processes_of_spared(record, table)});
  return trees;
}

}  // namespace paddock::ledger
