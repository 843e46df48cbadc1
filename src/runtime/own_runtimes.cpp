#include "runtime/own_runtimes.hpp"

#include <algorithm>

#include "os/host/host.hpp"
#include "runtime/core.hpp"

namespace paddock {
namespace {

using ShownTo = work::Registry::ShownTo;

void borrow_into(detail::Core& core, const ledger::Record& record, ShownTo shown_to) {
  if (auto file = ledger::RecordFile::open(record.path))
    core.look_up([&] { core.registry.borrow(std::move(*file), shown_to); });
}

}  // namespace

ServerRuntime::ServerRuntime(RuntimeOptions options) : Runtime(std::move(options)) {
  std::error_code unknown;
  core_->defaults.folder = std::filesystem::current_path(unknown);
  core_->defaults.host = range::Host::server;
  const std::lock_guard lock(core_->loop);
  core_->context.adopt_orphans();
  core_->context.commands_descriptor_limit = os::descriptor_limit();
  os::raise_descriptor_limit();
}

void ServerRuntime::reap_orphans() {
  core_->look_up([&] { core_->context.reap_orphans(); });
}

bool ServerRuntime::has_work_in_progress() const {
  return core_->look_up([&] { return core_->registry.has_work_in_progress(); });
}

void ServerRuntime::borrow(const std::string& owner, const std::vector<std::string>& ids) {
  for (const ledger::Record& record : ledger::read_records()) {
    const wire::Name& name = record.name;
    const bool is_leftover =
        record.held.attachment == wire::Attachment::caller && name.id.starts_with("bash-") && !record.is_kept;
    if (is_leftover && (name.owner == owner || std::ranges::count(ids, name.id) != 0))
      borrow_into(*core_, record, ShownTo::its_owner);
  }
}

StandIn::StandIn(const std::vector<ledger::Record>& records)
    : Runtime(std::make_shared<detail::Core>(RuntimeOptions{.grace = records.front().held.grace}, "")) {
  for (const ledger::Record& record : records) borrow_into(*core_, record, ShownTo::all);
}

}  // namespace paddock
