#include "json/json.hpp"

#include "text/path.hpp"

namespace paddock::json {

std::string dump(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json describe(const std::vector<Process>& processes) {
  Json list = Json::array();
  for (const auto& process : processes) {
    list.push_back({{"pid", process.pid}, {"command", process.command}});
    if (process.suspended) list.back()["suspended"] = true;
  }
  return list;
}

Json describe_tree(const std::vector<Process>& processes) {
  Json list = Json::array();
  for (const Process& process : processes) {
    list.push_back({{"pid", process.pid},
                    {"parent", process.parent},
                    {"command", process.command},
                    {"memory_bytes", process.memory_bytes},
                    {"cpu_ms", process.cpu.count()}});
  }
  return list;
}

Json describe(const std::vector<Container>& containers) {
  Json list = Json::array();
  for (const Container& container : containers) {
    list.push_back({{"id", container.id},
                    {"name", container.name},
                    {"image", container.image},
                    {"state", name(container.state)}});
    if (!container.detail.empty()) list.back()["detail"] = container.detail;
    if (!container.ports.empty()) list.back()["ports"] = container.ports;
  }
  return list;
}

void add_outcome(Json& object, const Status& status) {
  if (status.exit_code) object["exit_code"] = *status.exit_code;
  if (status.signal) object["signal"] = signal_name(*status.signal);
  if (!status.reason.empty()) object["reason"] = status.reason;
  if (!status.detail.empty()) object["detail"] = status.detail;
  if (status.containment) object["containment"] = name(*status.containment);
  if (status.forced) object["forced"] = true;
  if (status.out_of_memory) object["out_of_memory"] = true;
  if (status.exited_before_stop && status.state == State::killed) object["exited_before_stop"] = true;
  if (status.proof) object["proof"] = name(*status.proof);
  if (status.peak_memory_bytes) object["peak_memory_bytes"] = *status.peak_memory_bytes;
  if (status.pid) object["pid"] = *status.pid;
  if (!status.ports.empty()) object["ports"] = status.ports;
  if (status.unread_input_bytes != 0) object["unread_input_bytes"] = status.unread_input_bytes;
  if (status.persons_stop != PersonsStop::none) object["stopped_by"] = "person";
  if (status.kept) object["kept"] = true;
  if (!status.containers.empty()) object["containers"] = describe(status.containers);
  if (!status.spared.empty()) object["spared"] = describe(status.spared);
  if (!status.processes.empty()) object["processes"] = describe(status.processes);
}

void add_excerpt(Json& object, const Excerpt& excerpt) {
  object["output"] = excerpt.text;
  object["next_offset"] = excerpt.next_offset;
  if (excerpt.dropped_bytes != 0) object["dropped_bytes"] = excerpt.dropped_bytes;
  if (excerpt.skipped) object["skipped"] = {{"from", excerpt.skipped->from}, {"to", excerpt.skipped->to}};
  if (excerpt.matches) object["matches"] = excerpt.matches->found;
}

void add_log(Json& object, const std::optional<LogFile>& log) {
  if (!log || log->path.empty()) return;
  object["log_path"] = text::from_path(log->path);
  if (log->end != LogFile::End::none) object["log_ends_at"] = log->gap ? log->gap->from : log->bytes;
  if (log->gap) object["log_resumes_at"] = log->gap->to;
}

Json describe(const JobInfo& job) {
  Json object{{"state", name(job.status.state)}};
  if (!job.id.empty()) object["job_id"] = job.id;
  if (!job.id.empty() && !job.label.empty()) object["label"] = job.label;
  add_outcome(object, job.status);
  add_log(object, job.log);
  return object;
}

Json describe(const JobReply& reply) {
  Json object = describe(static_cast<const JobInfo&>(reply));
  add_excerpt(object, reply.output);
  object["wait"] = name(reply.wait);
  if (reply.matched_line) object["matched_line"] = *reply.matched_line;
  if (reply.silent_for) object["silent_ms"] = reply.silent_for->count();
  if (!reply.running.empty()) object["running"] = describe(reply.running);
  return object;
}

}  // namespace paddock::json
