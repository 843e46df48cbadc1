#include "cli/run_report.hpp"

#include "json/json.hpp"
#include "os/file/file.hpp"
#include "os/system/error.hpp"
#include "text/path.hpp"
#include "text/utf8.hpp"

namespace paddock::cli {

Result<RunReport> RunReport::open(const std::string& path) {
  RunReport report;
  if (path.empty()) return report;
  report.action_ = "write the report '" + text::one_line(path) + "'";
  report.file_ = os::create_file(text::to_path(path));
  if (!report.file_) return os::cannot(report.action_);
  return report;
}

Result<void> RunReport::write(const RunOutcome& outcome) {
  if (!file_) return {};
  const Status& status = outcome.status;
  json::Json report{{"confirmed_empty", status.confirmed_empty || !outcome.error.empty()},
                    {"leftovers", json::describe(status.leftovers)},
                    {"wall_ms", status.wall.count()},
                    {"cpu_ms", status.cpu.count()}};
  json::add_outcome(report, status);
  if (!outcome.note.empty()) report["note"] = outcome.note;
  if (!outcome.error.empty()) report["error"] = outcome.error;
  if (!os::write_all(file_.native(), json::dump(report) + "\n")) return os::cannot(action_);
  return {};
}

}  // namespace paddock::cli
