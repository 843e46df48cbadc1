#include <algorithm>
#include <array>

#include "cli/commands.hpp"
#include "cli/rows.hpp"
#include "control/client.hpp"
#include "os/host/console.hpp"
#include "os/host/host.hpp"
#include "os/terminal/raw_terminal.hpp"
#include "screen/cell.hpp"
#include "text/quantity.hpp"
#include "text/utf8.hpp"

namespace paddock::cli {
namespace {

using json::Json;

/// As the parameter of the escape sequence that sets it.
enum class Look { plain = 0, bold = 1, faint = 2, red = 31, green = 32, yellow = 33 };

struct TableRow {
  static constexpr std::size_t state_column = 2;
  std::array<std::string, 7> cells;
  Look look = Look::plain;
  Look state_look = look;
};

std::size_t width_of(std::string_view cell) {
  std::size_t width = 0;
  while (!cell.empty()) {
    const text::Decoded next = text::decode(cell);
    width += static_cast<std::size_t>(std::max(screen::width_of(next.code_point), 0));
    cell.remove_prefix(next.size);
  }
  return width;
}

Look look_of_state(const Json& work) {
  if (work["state"] == "running" || work["state"] == "open") return Look::green;
  if (work["state"] == "stopping") return Look::yellow;
  return work["state"] == "failed" ? Look::red : Look::faint;
}

/// Those whose parent is `parent`, or with none given, those whose parent is outside the range.
void add_tree(const Json& processes, std::optional<std::int64_t> parent, const std::string& indent,
              std::vector<TableRow>& table) {
  constexpr std::size_t deepest_indent = 60;
  std::vector<const Json*> children;
  for (const Json& process : processes) {
    const auto is_its_parent = [&](const Json& other) { return other["pid"] == process["parent"]; };
    if (parent ? process["parent"] == *parent : std::ranges::none_of(processes, is_its_parent)) {
      children.push_back(&process);
    }
  }
  for (const Json* child : children) {
    const bool last = child == children.back();
    const std::int64_t pid = child->at("pid");
    table.push_back({{"", "", "", "", text::show_size(child->at("memory_bytes")),
                      text::show_duration(Duration(child->at("cpu_ms").get<std::int64_t>())),
                      indent + (last ? "└─ " : "├─ ") + std::to_string(pid) + " " +
                          text::one_line(child->value("command", ""), 100)},
                     Look::faint});
    add_tree(processes, pid, indent.size() < deepest_indent ? indent + (last ? "   " : "│  ") : indent,
             table);
  }
}

void add_work(const Json& work, std::vector<TableRow>& table) {
  const bool measured = work.contains("memory_bytes");
  table.push_back(
      {.cells = {rows::id(work), text::one_line(work.value("owner", ""), 64), rows::state(work),
                 text::show_duration(Duration(work["age_ms"].get<std::int64_t>())),
                 measured ? text::show_size(work["memory_bytes"]) : "-",
                 measured ? text::show_duration(Duration(work["cpu_ms"].get<std::int64_t>())) : "-",
                 text::one_line(work.value("label", ""), 100)},
       .state_look = look_of_state(work)});
  add_tree(work.value("processes", Json::array()), std::nullopt, "", table);
}

std::string draw(const std::vector<TableRow>& table, bool in_colour) {
  std::array<std::size_t, 7> widths{};
  for (const TableRow& row : table) {
    for (std::size_t at = 0; at < widths.size(); ++at)
      widths[at] = std::max(widths[at], width_of(row.cells[at]));
  }
  std::string lines;
  for (const TableRow& row : table) {
    for (std::size_t at = 0; at < widths.size(); ++at) {
      const Look look = at == TableRow::state_column ? row.state_look : row.look;
      const std::string padding(widths[at] - width_of(row.cells[at]), ' ');
      const std::string cell =
          in_colour && look != Look::plain && !row.cells[at].empty()
              ? "\x1b[" + std::to_string(static_cast<int>(look)) + "m" + row.cells[at] + "\x1b[m"
              : row.cells[at];
      if (at == widths.size() - 1) {
        lines += cell + "\n";
      } else {
        lines += (at > TableRow::state_column ? padding + cell : cell + padding) + "  ";
      }
    }
  }
  return lines;
}

/// Adds the process tree, and what it uses now.
void measure(control::Client& server, Json& work) {
  if (rows::is_gone(work)) return;
  const auto reply = server.ask("processes", {{"id", rows::id(work)}});
  if (!reply || reply->at("processes").empty()) return;
  work["processes"] = reply->at("processes");
  for (const char* key : {"memory_bytes", "cpu_ms"}) {
    std::uint64_t sum = 0;
    for (const Json& process : work["processes"]) sum += process[key].get<std::uint64_t>();
    work[key] = sum;
  }
}

std::string as_table(const Json& all, bool complete) {
  if (all["jobs"].empty() && all["terminals"].empty()) return complete ? "No jobs or terminals.\n" : "";
  std::vector<TableRow> table{{{"ID", "OWNER", "STATE", "AGE", "MEMORY", "CPU", "COMMAND"}, Look::bold}};
  // What is still going on comes last, where it does not scroll away.
  for (const bool gone : {true, false}) {
    for (const char* kind : {"jobs", "terminals"}) {
      for (const Json& work : all[kind]) {
        if (rows::is_gone(work) == gone) add_work(work, table);
      }
    }
  }
  return draw(table, os::output_is_terminal() && !os::variable("NO_COLOR") && os::variable("TERM") != "dumb");
}

}  // namespace

int execute(const Ps& options) {
  auto found = control::Client::find();
  if (!found) return give_up(found.error());
  Json all{{"jobs", Json::array()}, {"terminals", Json::array()}};
  for (control::Client& server : found->servers) {
    auto listed = server.ask("list", {});
    if (!listed) {
      found->failures.push_back(listed.error());
      continue;
    }
    for (const char* kind : {"jobs", "terminals"}) {
      for (Json& work : listed->at(kind)) {
        work["server"] = server.pid();
        measure(server, work);
        all[kind].push_back(std::move(work));
      }
    }
  }
  // In ASCII, since JSON would let through the controls that lie beyond it.
  os::console::write(options.json ? all.dump(2, ' ', true) + "\n" : as_table(all, found->failures.empty()));
  for (const Error& failure : found->failures) say(failure.message);
  return found->failures.empty() ? 0 : request_failed;
}

}  // namespace paddock::cli
