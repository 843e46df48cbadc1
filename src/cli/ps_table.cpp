#include "cli/ps_table.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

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

constexpr std::size_t owner_column = 1;
constexpr std::size_t state_column = 2;
constexpr std::size_t command_column = 6;
using Widths = std::array<std::size_t, command_column + 1>;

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
    table.push_back(
        {.cells = {"", "", "", "", text::show_size(child->at("memory_bytes")), duration_at(*child, "cpu_ms"),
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
  std::string state = needs_someone ? "waiting for input" : rows::state(work);
  for (const Json& port : work.value("ports", Json::array())) state += " :" + port.dump();
  return state;
}

void add_work(const Json& work, std::vector<TableRow>& table) {
  const bool measured = work.contains("memory_bytes");
  const bool has_id = work.contains("job_id") || work.contains("terminal_id");
  table.push_back(
      {.cells = {has_id ? rows::id(work) : (work["state"] == "spared" ? work["pid"].dump() : "-"),
                 text::one_line(work.value("owner", ""), 64), state_of(work), duration_at(work, "age_ms"),
                 measured ? text::show_size(work["memory_bytes"]) : "-",
                 measured ? duration_at(work, "cpu_ms") : "-", text::one_line(work.value("label", ""), 100)},
       .folder = folder_of(work),
       .state_look = look_of_state(work)});
  if (!measured) return;
  std::set<std::int64_t> pids;
  for (const Json& process : work["processes"]) pids.insert(process["pid"].get<std::int64_t>());
  Children children;
  for (const Json& process : work["processes"]) {
    const std::int64_t parent = process["parent"];
    children[pids.contains(parent) ? parent : 0].push_back(&process);
  }
  add_tree(children, 0, "", table);
}

/// The owner and the state give way, until the command has some room.
Widths fit_columns(const std::vector<TableRow>& table, std::size_t line) {
  Widths widths{};
  for (const TableRow& row : table) {
    for (std::size_t at = 0; at < command_column; ++at)
      widths[at] = std::max(widths[at], width_of(row.cells[at]));
  }
  widths[command_column] = std::string::npos / 4;
  if (line == 0) return widths;
  const auto left_over = [&] {
    std::size_t used = 0;
    for (std::size_t at = 0; at < command_column; ++at) used += widths[at] + 2;
    return line - std::min(used, line);
  };
  constexpr std::size_t room_for_command = 36;
  for (const auto& [column, least] : {std::pair(owner_column, 9U), std::pair(state_column, 17U)}) {
    while (left_over() < room_for_command && widths[column] > least) --widths[column];
  }
  widths[command_column] = std::max<std::size_t>(left_over(), 8);
  return widths;
}

std::string command_cell(const TableRow& row, std::size_t width) {
  const std::string& command = row.cells[command_column];
  if (row.folder.empty()) return command;
  const std::size_t room = std::max(width / 2 - 2, width - std::min(width, width_of(command) + 2));
  return cut_start(row.folder, room) + "$ " + command;
}

std::string draw(const std::vector<TableRow>& table, const TableStyle& style) {
  const Widths widths = fit_columns(table, style.width);
  std::string lines;
  for (const TableRow& row : table) {
    std::size_t room = style.width == 0 ? std::string::npos : style.width;
    for (std::size_t at = 0; at < widths.size() && room > 0; ++at) {
      std::string cell =
          cut_end(at == command_column ? command_cell(row, widths[at]) : row.cells[at], widths[at]);
      if (at != command_column) {
        const std::string padding(widths[at] - width_of(cell), ' ');
        cell = (at > state_column ? padding + cell : cell + padding) + "  ";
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
  std::vector<TableRow> table{
      {.cells = {"ID", "OWNER", "STATE", "AGE", "MEMORY", "CPU", "COMMAND"}, .look = Look::bold}};
  for (const bool gone : {false, true}) {
    if (gone && style.shows == TableStyle::Shows::live_work) break;
    for (const char* kind : {"jobs", "commands", "terminals", "spared"}) {
      for (const Json& work : all.value(kind, Json::array())) {
        if (rows::is_gone(work) == gone) add_work(work, table);
      }
    }
  }
  return table.size() == 1 ? "" : draw(table, style);
}

}  // namespace paddock::cli
