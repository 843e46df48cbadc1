#include "runtime/access.hpp"
#include "runtime/core.hpp"
#include "work/borrowed_entry.hpp"

namespace paddock::detail {

std::optional<Access::Loan> Access::borrow(Runtime& runtime, const std::string& record_path) {
  auto file = ledger::RecordFile::open(record_path);
  if (!file) return std::nullopt;
  const std::string id = file->read().name.id;
  const auto& core = runtime.core_;
  const std::lock_guard lock(core->loop);
  const auto entry = std::make_shared<work::BorrowedEntry>(core->context, std::move(*file));
  core->registry.borrow(entry, id);
  return Loan{[core, entry](std::string_view output) {
                const std::lock_guard relock(core->loop);
                entry->append(output);
              },
              [core, entry](const std::string& reason, PersonsStop persons_stop) {
                const std::lock_guard relock(core->loop);
                entry->note_persons_stop(persons_stop);
                entry->conclude(reason);
              }};
}

}  // namespace paddock::detail
