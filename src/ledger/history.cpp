#include "ledger/history.hpp"

#include <algorithm>
#include <array>

#include "base/reasons.hpp"
#include "os/file/file.hpp"
#include "os/host/host.hpp"
#include "os/thread/within.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::ledger::history {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 5> event_names{"stopped", "killed", "unconfirmed", "spared", "kept"};
enum Field : std::size_t {
  version,
  at,
  event,
  id,
  owner,
  folder,
  why,
  command,
  processes,
  containers,
  full_stop
};
constexpr Duration time_to_write{250};
/// Below this, the lines are not worth counting.
constexpr std::uintmax_t smallest_full_file = std::uintmax_t{128} << 10;
constexpr std::size_t most_in_list = 20;

fs::path older(const fs::path& file) { return fs::path(file) += ".old"; }

std::string content_of(const fs::path& path) {
  const os::Handle file = os::open_shared(path, os::Opening::existing);
  std::string content;
  std::array<char, 16384> buffer;
  for (std::string_view bytes; !(bytes = os::read_at(file, content.size(), buffer)).empty();)
    content += bytes;
  return content;
}

/// Any argument may be a password. A program, a file and a common subcommand are not, unless an option takes
/// them.
std::string without_secrets(const wire::Name& name) {
  constexpr std::string_view common =
      " run dev start serve server preview watch build test up exec compose install -c -d -m http.server cd "
      "&& || | ; & ";
  constexpr std::size_t most_words = 12;
  const auto is_plain = [](unsigned char c) {
    return c >= 0x80 || std::isalnum(c) != 0 ||
           text::contains("_./+-~", std::string(1, static_cast<char>(c)));
  };
  std::vector<std::string_view> shown;
  bool follows_option = false;
  for (const std::string_view word : text::split(name.command_line(), ' ')) {
    std::error_code absent;
    const bool is_harmless =
        (shown.empty() && std::ranges::all_of(word, is_plain)) || text::lists_word(common, word) ||
        os::find_program(word) ||
        (!name.folder.empty() && fs::exists(text::to_path(name.folder) / text::to_path(word), absent));
    if (is_harmless && !follows_option) {
      shown.push_back(word);
    } else if (shown.empty() || shown.back() != "…") {
      shown.emplace_back("…");
    }
    follows_option = word.starts_with('-') && !is_harmless;
    if (shown.size() == most_words) break;
  }
  return text::join(shown, " ");
}

std::string as_list(std::vector<std::string> items) {
  items.resize(std::min(items.size(), most_in_list));
  for (std::string& item : items) std::ranges::replace(item, ',', ' ');
  return text::join(items, ", ");
}

std::string line_for(const Entry& entry) {
  std::vector<std::string> described;
  described.reserve(entry.containers.size());
  for (const Container& one : entry.containers)
    described.push_back(text::join(
        std::array{std::string(paddock::name(one.state)), one.id.substr(0, 12), one.image, one.name}, "|"));
  std::array<std::string, full_stop + 1> fields{"1",
                                                std::to_string(entry.at.time_since_epoch().count()),
                                                std::string(name(entry.event)),
                                                entry.name.id,
                                                entry.name.owner,
                                                entry.name.folder,
                                                entry.why,
                                                without_secrets(entry.name),
                                                as_list(entry.processes),
                                                as_list(described),
                                                "."};
  for (std::string& field : fields) field = text::one_line(field, 1000);
  return text::join(fields, "\t") + "\n";
}

std::optional<Entry> entry_in(std::string_view line) {
  const std::vector<std::string> fields = text::split_keeping_empty(line, '\t');
  if (fields.size() != full_stop + 1 || fields[version] != "1" || fields[full_stop] != ".")
    return std::nullopt;
  const auto known = std::ranges::find(event_names, fields[event]) - event_names.begin();
  const auto time = text::to_number<std::int64_t>(fields[at]);
  if (!time || known == std::ssize(event_names)) return std::nullopt;
  Entry entry{.event = static_cast<Event>(known),
              .name = {fields[id], fields[owner], fields[command], fields[folder]},
              .why = fields[why],
              .at = wire::Moment(Duration(*time))};
  for (const std::string_view item : text::split(fields[processes], ','))
    entry.processes.emplace_back(text::trim(item));
  for (const std::string_view item : text::split(fields[containers], ',')) {
    std::vector<std::string> parts = text::split_keeping_empty(text::trim(item), '|');
    parts.resize(4);
    using enum Container::State;
    Container& container = entry.containers.emplace_back(Container{parts[1], parts[3], parts[2], unknown});
    for (const auto state : {running, exited, stopped, left}) {
      if (paddock::name(state) == parts[0]) container.state = state;
    }
  }
  return entry;
}

void append(const fs::path& path, std::string line) {
  os::Handle file = os::open_shared(path, os::Opening::existing);
  if (!file && os::make_folders(path.parent_path())) file = os::open_shared(path, os::Opening::anew);
  if (!file) file = os::open_shared(path, os::Opening::existing);  // Another has just made it.
  std::error_code unknown;
  const std::uintmax_t size = fs::file_size(path, unknown);
  // A full disk may have cut the last line short.
  if (std::array<char, 1> last{}; !unknown && size != 0 && os::read_at(file, size - 1, last) != "\n")
    line.insert(0, "\n");
  if (!os::write_all(file.native(), line) || unknown || size < smallest_full_file) return;
  // Under the lock, so that no two rename: the second would put a new file in the place of a full one.
  const os::Handle lock = os::open_locked(fs::path(path) += ".lock", Duration(0));
  if (lock && std::cmp_greater_equal(std::ranges::count(content_of(path), '\n'), most_entries))
    fs::rename(path, older(path), unknown);
}

}  // namespace

std::string_view name(Event event) { return event_names.at(static_cast<std::size_t>(event)); }

std::string usual_file() {
  const fs::path state = os::own_state_folder();
  return state.empty() ? "" : text::from_path(state / "history");
}

void add(const std::string& file, const Entry& entry) {
  if (file.empty()) return;
  os::within(time_to_write, [file, entry] {
    append(text::to_path(file), line_for(entry));
    return true;
  });
}

std::vector<Entry> read(const fs::path& file) {
  // In this order, a rename in between shows as one content twice, and loses nothing.
  const std::string newer = content_of(file);
  const std::string old = content_of(older(file));
  const std::string all = !newer.empty() && old.starts_with(newer) ? old : old + "\n" + newer;
  std::vector<Entry> entries;
  for (const std::string_view line : text::split(all, '\n')) {
    if (auto entry = entry_in(line)) entries.push_back(std::move(*entry));
  }
  std::ranges::stable_sort(entries, {}, &Entry::at);
  entries.erase(entries.begin(),
                entries.end() - static_cast<std::ptrdiff_t>(std::min(entries.size(), most_entries)));
  return entries;
}

std::string why_stopped(const wire::Stopping& stop, PersonsStop by_person) {
  if (by_person == PersonsStop::whole) return "paddock stop";
  if (stop.cause == StopCause::shutdown) return reasons::host_ended;
  if (stop.cause == StopCause::leftovers) return "left running";
  if (stop.cause != StopCause::request) return reasons::of(stop.cause);
  return std::ranges::count(reasons::our_own, stop.reason) != 0 ? stop.reason : "its owner asked";
}

std::vector<std::string> names_of(const os::ProcessTable& processes) {
  std::vector<std::string> names;
  for (const os::ProcessEntry& entry : processes) {
    // What follows a space may be a title that the process has made of its arguments.
    std::string first = entry.name.substr(0, entry.name.find(' '));
    if (!first.starts_with("paddock-") && std::ranges::count(names, first) == 0)
      names.push_back(std::move(first));
  }
  return names;
}

}  // namespace paddock::ledger::history
