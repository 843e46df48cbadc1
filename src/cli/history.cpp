#include "ledger/history.hpp"

#include <array>
#include <ctime>

#include "cli/commands.hpp"
#include "json/json.hpp"
#include "os/host/console.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::cli {
namespace {

namespace history = ledger::history;

/// `calendar` is `localtime` or `gmtime`. This program has one thread.
std::string format(wire::Moment at, std::tm* (*calendar)(const std::time_t*), const char* form) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(at).time_since_epoch().count();
  const std::tm* const parts = calendar(&seconds);
  std::array<char, 32> buffer{};
  return {buffer.data(), parts == nullptr ? 0 : std::strftime(buffer.data(), buffer.size(), form, parts)};
}

json::Json as_json(const history::Entry& entry) {
  json::Json row{{"time", format(entry.at, std::gmtime, "%Y-%m-%dT%H:%M:%SZ")},
                 {"event", name(entry.event)},
                 {"id", entry.name.id},
                 {"owner", entry.name.owner},
                 {"cwd", entry.name.folder},
                 {"reason", entry.why},
                 {"command", entry.name.label},
                 {"processes", entry.processes}};
  if (entry.event == history::Event::killed) row["forced"] = true;
  if (!entry.containers.empty()) row["containers"] = json::describe(entry.containers);
  return row;
}

std::string as_line(const history::Entry& entry) {
  std::vector<std::string> things = entry.processes;
  for (const Container& one : entry.containers)
    things.push_back("container " + one.name + " " + std::string(name(one.state)));
  std::vector<std::string> cells{
      format(entry.at, std::localtime, "%Y-%m-%d %H:%M:%S"),
      std::string(name(entry.event)) + " (" + entry.why + ")",
      entry.name.id,
      entry.name.owner,
      (entry.name.folder.empty() ? "" : entry.name.folder + "$ ") + entry.name.label,
      things.empty() ? "" : "[" + text::join(things, ", ") + "]"};
  std::erase(cells, "");
  for (std::string& cell : cells) cell = text::one_line(cell, 2000);
  return text::join(cells, "  ") + "\n";
}

}  // namespace

int execute(const History& options) {
  const std::vector<history::Entry> entries = history::read(text::to_path(history::usual_file()));
  json::Json rows = json::Json::array();
  std::string lines = entries.empty() ? "Paddock has stopped nothing yet.\n" : "";
  for (const history::Entry& entry : entries) {
    if (options.json) rows.push_back(as_json(entry));
    if (!options.json) lines += as_line(entry);
  }
  os::console::write(options.json ? rows.dump(2, ' ', true, json::Json::error_handler_t::replace) + "\n"
                                  : lines);
  return 0;
}

}  // namespace paddock::cli
