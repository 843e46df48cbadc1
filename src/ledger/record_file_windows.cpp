#include "ledger/record_file.hpp"

namespace paddock::ledger {

std::optional<RecordFile> RecordFile::create(const wire::Held& /*held*/) { return std::nullopt; }
std::optional<RecordFile> RecordFile::open(const std::string& /*path*/) { return std::nullopt; }
std::vector<std::string> record_paths() { return {}; }

// There is never an object to call these on.
// NOLINTBEGIN(readability-convert-member-functions-to-static)
void RecordFile::add(const wire::Note& /*note*/) {}
const Record& RecordFile::read() { return record_; }
bool RecordFile::try_lock() { return false; }
void RecordFile::remove() {}
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace paddock::ledger
