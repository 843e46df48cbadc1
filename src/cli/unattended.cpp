#include "cli/unattended.hpp"

#include <algorithm>

#include "os/host/host.hpp"
#include "range/recorded.hpp"
#include "rpc/person_rows.hpp"
#include "text/path.hpp"

namespace paddock::cli {
namespace {

using json::Json;
using ledger::Record;

bool is_abandoned(const Record& record) {
  return !os::is_alive(record.held.keeper) && !os::is_alive(record.held.host);
}

/// One of another version has records that we cannot read, so its having none would mean nothing.
bool is_of_this_installation(os::Pid server) {
  std::error_code unknown;
  const std::filesystem::path program = os::program_of(server);
  return std::filesystem::exists(program, unknown) &&
         std::filesystem::equivalent(program.parent_path(), os::own_program().parent_path(), unknown);
}

Json row_of(const Record& record) {
  const wire::Name& name = record.name;
  Lifecycle lifecycle;
  lifecycle.on(Lifecycle::Event::started);
  if (record.stop) lifecycle.stop(record.stop->cause, {});
  if (record.end || (record.stop && !os::is_alive(record.held.keeper))) range::conclude(lifecycle, record);
  const Status status =
      range::status_of(record, lifecycle, record.end ? os::ProcessTable() : record.view().list());

  Json row = rpc::row(JobInfo{name.id, name.owner, name.label, status, text::to_path(name.folder)});
  row.update({{"label", name.label}, {"server", record.held.host.pid}});
  if (!status.processes.empty()) row["processes"] = rpc::tree(status.processes);
  if (record.held.attachment == wire::Attachment::terminal && row.erase("job_id") != 0) {
    row["terminal_id"] = name.id;
    if (status.state == State::running) row.update({{"state", "open"}, {"activity", "unknown"}});
    if (status.confirmed_empty) row["state"] = "closed";
  }
  return row;
}

std::vector<Json> rows_of(const std::vector<Record>& records) {
  std::vector<Json> rows(records.size());
  std::ranges::transform(records, rows.begin(), row_of);
  return rows;
}

}  // namespace

Unattended Unattended::beside(const std::function<void(control::Client&)>& visit, const std::string& id) {
  const std::vector<Record> all = ledger::read_records();
  Unattended found;
  const auto stand_in = [&](os::Pid server) {
    const std::size_t before = found.records.size();
    std::ranges::copy_if(all, std::back_inserter(found.records), [&](const Record& record) {
      return record.held.host.pid == server && os::is_alive(record.held.host);
    });
    return found.records.size() > before || is_of_this_installation(server);
  };
  found.failures = control::Client::for_each(visit, {.id = id, .stand_in = stand_in});
  std::ranges::copy_if(all, std::back_inserter(found.records), [](const Record& record) {
    return is_abandoned(record) && !record.view().list().empty();
  });
  if (!id.empty()) std::erase_if(found.records, [&](const Record& record) { return record.name.id != id; });
  return found;
}

std::vector<Json> Unattended::rows() const { return rows_of(records); }

std::vector<Json> Unattended::stop(StopCause cause) const {
  const PersonsStop persons = cause == StopCause::request ? PersonsStop::whole : PersonsStop::none;
  return rows_of(ledger::stop(records, {cause, persons}));
}

}  // namespace paddock::cli
