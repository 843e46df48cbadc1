#include "cli/ps_table.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>

#include "cli/rows.hpp"
#include "os/host/host.hpp"
#include "screen/cell.hpp"
#include "text/quantity.hpp"
#include "text/utf8.hpp"

namespace paddock::cli {
namespace {

using json::Json;

/// As the parameter of the escape sequence that sets it.
enum class Look { plain = 0, bold = 1, faint = 2, red = 31, green = 32, yellow = 33 };

enum Column : std::size_t {
  id_column,
  owner_column,
  state_column,
  ports_column,
  age_column,
  memory_column,
  cpu_column,
  command_column
};
using Widths = std::array<std::size_t, command_column + 1>;  ///< 0 for a column that is left out.

struct TableRow {
  std::array<std::string, command_column + 1> cells;
  std::string folder{};  ///< Stands before the command, as in a prompt.
  Look look = Look::plain;
  Look state_look = look;
};

/// Takes characters off the front until they have filled that many columns, and answers with how many they
/// have.
std::size_t take_columns(std::string_view& cell, std::size_t most) {
  std::size_t width = 0;
  while (!cell.empty()) {
    const text::Decoded next = text::decode(cell);
    const auto wider = width + static_cast<std::size_t>(std::max(screen::width_of(next.code_point), 0));
    if (wider > most) break;
    width = wider;
    cell.remove_prefix(next.size);
  }
  return width;
}

std::size_t width_of(std::string_view cell) { return take_columns(cell, std::string::npos); }

std::string cut_end(std::string_view cell, std::size_t width) {
  if (width_of(cell) <= width) return std::string(cell);
  std::string_view rest = cell;
  take_columns(rest, width - 1);
  return std::string(cell.substr(0, cell.size() - rest.size())) + "…";
}

std::string cut_start(std::string_view cell, std::size_t width) {
  if (width_of(cell) <= width) return std::string(cell);
  take_columns(cell, width_of(cell) - width + 2);
  return "…" + std::string(cell);
}

Look look_of_state(const Json& work) {
  if (work["state"] == "running" || work["state"] == "open") return Look::green;
  if (work["state"] == "stopping") return Look::yellow;
  return work["state"] == "failed" ? Look::red : Look::faint;
}

std::string duration_at(const Json& object, const char* key) {
  return text::show_duration(Duration(object[key].get<std::int64_t>()));
}

/// By parent. Those whose parent is outside the range are under 0.
using Children = std::map<std::int64_t, std::vector<const Json*>>;

void add_tree(Children& children, std::int64_t parent, const std::string& indent,
              std::vector<TableRow>& table) {
  constexpr std::size_t deepest_indent = 60;
  const std::vector<const Json*> own = std::move(children[parent]);
  for (const Json* child : own) {
    const bool last = child == own.back();
    const std::int64_t pid = child->at("pid");
    table.push_back({.cells = {"", "", "", "", "", text::show_size(child->at("memory_bytes")),
                               duration_at(*child, "cpu_ms"),
                               indent + (last ? "└─ " : "├─ ") + std::to_string(pid) + " " +
                                   text::one_line(child->value("command", ""), 100)},
                     .look = Look::faint});
    add_tree(children, pid, indent.size() < deepest_indent ? indent + (last ? "   " : "│  ") : indent, table);
  }
}

std::string folder_of(const Json& work) {
  const std::string folder = work.value("cwd", "");
  const std::string home = os::variable("HOME").value_or("");
  const bool at_home = home.size() > 1 && (folder + "/").starts_with(home + "/");
  return text::one_line(at_home ? "~" + folder.substr(home.size()) : folder, 1000);
}

std::string state_of(const Json& work) {
  // An idle shell waits for input too, and needs nobody.
  const bool needs_someone = work.value("waiting_for_input", false) && work["activity"] != "idle";
  return needs_someone ? "waiting for input" : rows::state(work);
}

std::string ports_of(const Json& work) {
  constexpr std::size_t most = 3;
  const Json ports = work.value("ports", Json::array());
  std::string cell;
  for (std::size_t at = 0; at < std::min(ports.size(), most); ++at)
    cell += (at == 0 ? ":" : " :") + ports[at].dump();
  return ports.size() > most ? cell + " +" + std::to_string(ports.size() - most) : cell;
}

std::string command_of(const Json& work) {
  const std::string label = text::one_line(work.value("label", ""), 100);
  const std::string command = text::one_line(work.value("command", ""), 100);
  std::string cell =
      label == command || command.empty() ? label : (label.empty() ? "" : label + ": ") + command;
  for (const Json& container : work.value("containers", Json::array())) {
    if (container["state"] == "running")
      cell.insert(0, "[" + text::one_line(container.value("name", ""), 40) + "] ");
  }
  return cell;
}

/// As much of a long one, such as a chat's id, as tells it from the others.
std::string owner_of(const Json& work, const std::set<std::string>& all) {
  constexpr std::size_t longest_whole = 20;
  std::string owner = text::one_line(work.value("owner", ""), 64);
  for (std::size_t size = 9; owner.size() > longest_whole && size < owner.size(); ++size) {
    const std::string start = owner.substr(0, size - 1);
    const auto begins_so = [&](const std::string& other) { return other.starts_with(start); };
    if (!text::is_continuation(owner[size - 1]) && std::ranges::count_if(all, begins_so) == 1)
      return start + "…";
  }
  return owner;
}

void add_work(const Json& work, const std::set<std::string>& owners, const TableStyle& style,
              std::vector<TableRow>& table) {
  const bool measured = work.contains("memory_bytes");
  const bool goes_by_pid = work["state"] == "spared" || work["state"] == "orphan";
  table.push_back({.cells = {rows::has_id(work) ? rows::id(work) : (goes_by_pid ? work["pid"].dump() : "-"),
                             owner_of(work, owners), state_of(work), ports_of(work),
                             work.contains("age_ms") ? duration_at(work, "age_ms") : "",
                             measured ? text::show_size(work["memory_bytes"]) : "-",
                             measured ? duration_at(work, "cpu_ms") : "-", command_of(work)},
                   .folder = folder_of(work),
                   .state_look = look_of_state(work)});
  if (!measured || !style.with_processes) return;
  std::set<std::int64_t> pids;
  for (const Json& process : work["processes"]) pids.insert(process["pid"].get<std::int64_t>());
  Children children;
  for (const Json& process : work["processes"]) {
    const std::int64_t parent = process["parent"];
    children[pids.contains(parent) ? parent : 0].push_back(&process);
  }
  add_tree(children, 0, "", table);
}

/// What matters least gives way, until the command has some room. The id, the owner and the ports never do.
Widths fit_columns(const std::vector<TableRow>& table, std::size_t line) {
  Widths widths{};
  for (std::size_t at = 0; at < command_column; ++at) {
    for (const TableRow& row : std::span(table).subspan(1))
      widths[at] = std::max(widths[at], width_of(row.cells[at]));
    if (widths[at] != 0) widths[at] = std::max(widths[at], width_of(table.front().cells[at]));
  }
  widths[command_column] = std::string::npos / 4;
  if (line == 0) return widths;
  const auto left_over = [&] {
    std::size_t used = 0;
    for (std::size_t at = 0; at < command_column; ++at) used += widths[at] == 0 ? 0 : widths[at] + 2;
    return line - std::min(used, line);
  };
  struct Saving {
    Column column;
    std::size_t width;
    std::size_t room_wanted;
  };
  for (const auto [column, width, room_wanted] :
       {Saving{cpu_column, 0, 40}, {state_column, 17, 30}, {age_column, 0, 22}, {memory_column, 0, 16}}) {
    if (left_over() < room_wanted) widths[column] = std::min(widths[column], width);
  }
  widths[command_column] = std::max<std::size_t>(left_over(), 8);
  return widths;
}

/// The folder gets what the command leaves, or a third of a wide column.
std::string command_cell(const TableRow& row, std::size_t width) {
  constexpr std::size_t least_for_folder = 8;
  const std::string& command = row.cells[command_column];
  const std::size_t room =
      std::max(width >= 36 ? width / 3 : 0, width - std::min(width, width_of(command) + 2));
  if (row.folder.empty() || room < std::min(least_for_folder, width_of(row.folder))) return command;
  return cut_start(row.folder, room) + "$ " + command;
}

/// An agent under `wrap` has the processes of its jobs too, and each counts once.
std::string totals_of(const std::vector<Json>& in_progress) {
  std::map<std::int64_t, std::uint64_t> memory;
  for (const Json& work : in_progress) {
    for (const Json& process : work.value("processes", Json::array()))
      memory[process["pid"]] = process.value("memory_bytes", std::uint64_t{0});
  }
  std::uint64_t sum = 0;
  for (const auto& [pid, bytes] : memory) sum += bytes;
  return "Total: " + std::to_string(in_progress.size()) + " in progress, " + std::to_string(memory.size()) +
         (memory.size() == 1 ? " process, " : " processes, ") + text::show_size(sum) + "\n";
}

std::string draw(const std::vector<TableRow>& table, const TableStyle& style) {
  const Widths widths = fit_columns(table, style.width);
  std::string lines;
  for (const TableRow& row : table) {
    std::size_t room = style.width == 0 ? std::string::npos : style.width;
    for (std::size_t at = 0; at < widths.size() && room > 0; ++at) {
      if (widths[at] == 0) continue;
      std::string cell =
          cut_end(at == command_column ? command_cell(row, widths[at]) : row.cells[at], widths[at]);
      if (at != command_column) {
        const std::string padding(widths[at] - width_of(cell), ' ');
        cell = (at > ports_column ? padding + cell : cell + padding) + "  ";
      }
      cell = cut_end(cell, room);
      room -= width_of(cell);
      const Look look = at == state_column ? row.state_look : row.look;
      const bool coloured = style.in_colour && look != Look::plain && !row.cells[at].empty();
      lines += coloured ? "\x1b[" + std::to_string(static_cast<int>(look)) + "m" + cell + "\x1b[m" : cell;
    }
    lines += "\n";
  }
  return lines;
}

}  // namespace

std::string ps_table(const Json& all, const TableStyle& style) {
  std::vector<Json> shown;
  std::vector<Json> gone;
  std::set<std::string> owners;
  for (const char* kind : {"jobs", "commands", "terminals", "spared", "orphans"}) {
    for (const Json& work : all.value(kind, Json::array())) {
      (rows::is_gone(work) ? gone : shown).push_back(work);
      owners.insert(text::one_line(work.value("owner", ""), 64));
    }
  }
  const std::string totals = totals_of(shown);
  if (style.shows == TableStyle::Shows::all_work) shown.insert(shown.end(), gone.begin(), gone.end());
  std::vector<TableRow> table{
      {.cells = {"ID", "OWNER", "STATE", "PORTS", "AGE", "MEMORY", "CPU", "COMMAND"}, .look = Look::bold}};
  for (const Json& work : shown) add_work(work, owners, style, table);
  return shown.empty() ? "" : draw(table, style) + totals;
}

}  // namespace paddock::cli
