#include "json/json.hpp"

namespace paddock::json {

std::string dump(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json describe(const std::vector<Process>& processes) {
  Json list = Json::array();
  for (const auto& process : processes) list.push_back({{"pid", process.pid}, {"command", process.command}});
  return list;
}

void add_outcome(Json& object, const Status& status) {
  if (status.exit_code) object["exit_code"] = *status.exit_code;
  if (status.signal) object["signal"] = signal_name(*status.signal);
  if (!status.reason.empty()) object["reason"] = status.reason;
  if (!status.detail.empty()) object["detail"] = status.detail;
  if (status.containment) object["containment"] = name(*status.containment);
  if (status.proof) object["proof"] = name(*status.proof);
  if (status.peak_memory_bytes) object["peak_memory_bytes"] = *status.peak_memory_bytes;
  if (status.pid) object["pid"] = *status.pid;
  if (status.stopped_by_person) object["stopped_by"] = "person";
  if (!status.spared.empty()) object["spared"] = describe(status.spared);
  if (!status.processes.empty()) object["processes"] = describe(status.processes);
}

void add_excerpt(Json& object, const Excerpt& excerpt) {
  object["output"] = excerpt.text;
  object["next_offset"] = excerpt.next_offset;
  if (excerpt.dropped_bytes != 0) object["dropped_bytes"] = excerpt.dropped_bytes;
  if (excerpt.skipped) object["skipped"] = {{"from", excerpt.skipped->from}, {"to", excerpt.skipped->to}};
}

Json describe(const JobInfo& job) {
  Json object{{"state", name(job.status.state)}};
  if (!job.id.empty()) object["job_id"] = job.id;
  if (!job.id.empty() && !job.label.empty()) object["label"] = job.label;
  add_outcome(object, job.status);
  return object;
}

Json describe(const JobReply& reply) {
  Json object = describe(static_cast<const JobInfo&>(reply));
  add_excerpt(object, reply.output);
  object["wait"] = name(reply.wait);
  return object;
}

Json describe(const TerminalInfo& terminal) {
  Json object{
      {"terminal_id", terminal.id}, {"state", name(terminal.state)},
      {"label", terminal.label},    {"cols", terminal.cols},
      {"rows", terminal.rows},      {"cursor", {{"row", terminal.cursor_row}, {"col", terminal.cursor_col}}}};
  add_outcome(object, terminal.range);
  if (terminal.exit_code) object["exit_code"] = *terminal.exit_code;
  if (terminal.state != TerminalState::open) return object;
  object["activity"] = name(terminal.activity);
  if (terminal.activity != Activity::idle) object["activity_reason"] = terminal.activity_reason;
  return object;
}

Json describe(const TerminalReply& reply) {
  Json object = describe(static_cast<const TerminalInfo&>(reply));
  add_excerpt(object, reply.output);
  object["wait"] = name(reply.wait);
  if (reply.waiting_for_input) object["waiting_for_input"] = *reply.waiting_for_input;
  return object;
}

}  // namespace paddock::json
