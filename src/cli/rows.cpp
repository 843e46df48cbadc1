#include "cli/rows.hpp"

#include "text/utf8.hpp"

namespace paddock::cli::rows {
namespace {

std::string words(const json::Json& row, const char* key) { return text::one_line(row.value(key, ""), 1000); }

}  // namespace

bool has_id(const json::Json& row) { return row.contains("job_id") || row.contains("terminal_id"); }

std::string id(const json::Json& row) {
  if (row.contains("terminal_id")) return words(row, "terminal_id");
  return row.contains("job_id") ? words(row, "job_id") : "a foreground command";
}

std::string state(const json::Json& row) {
  std::string state = words(row, "state");
  if (state == "running" && row.contains("kept")) return "kept";
  if (state == "open") return state + ", " + words(row, "activity");
  if (row.contains("reason")) return state + " (" + text::one_line(row.value("reason", ""), 40) + ")";
  if (row.contains("exit_code")) return state + ", exit " + row["exit_code"].dump();
  return row.contains("signal") ? state + ", signal " + words(row, "signal") : state;
}

std::string process(const json::Json& process) {
  return words(process, "command") + " (pid " + process["pid"].dump() + ")";
}

std::string outcome(const json::Json& row) {
  std::string lines = id(row) + " " + state(row);
  if (row.value("proof", "") == name(Proof::observed))
    lines += ", as far as was observed: a process could have left unseen";
  if (row.contains("forced")) lines += ", after its grace period ran out";
  if (row.contains("detail")) lines += ": " + words(row, "detail");
  for (const auto& left : row.value("processes", json::Json::array()))
    lines += "\n  still running: " + process(left);
  for (const auto& spared : row.value("spared", json::Json::array()))
    lines += "\n  spared: " + process(spared);
  for (const auto& container : row.value("containers", json::Json::array())) {
    if (container["state"] == "exited") continue;
    lines += "\n  container " + words(container, "name") + ": " + words(container, "state") +
             (container.contains("detail") ? " alone, since " + words(container, "detail") : "");
  }
  return lines;
}

bool is_gone(const json::Json& row) {
  const std::string state = words(row, "state");
  if (state == "failed") return row.contains("proof") || !row.contains("containment");
  return state == "completed" || state == "killed" || state == "closed";
}

}  // namespace paddock::cli::rows
