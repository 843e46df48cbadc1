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
  if (status.peak_memory_bytes) object["peak_memory_bytes"] = *status.peak_memory_bytes;
  if (!status.processes.empty()) object["processes"] = describe(status.processes);
}

}  // namespace paddock::json
