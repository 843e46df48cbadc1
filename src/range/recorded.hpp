#pragma once

// A range as a program sees it that has only its record.

#include "ledger/record.hpp"
#include "lifecycle/lifecycle.hpp"

namespace paddock::range {

/// Settles it by the record's last note. Without one, it has been lost track of.
void conclude(Lifecycle& lifecycle, const ledger::Record& record);

/// `members` are the range's processes now.
Status status_of(const ledger::Record& record, const Lifecycle& lifecycle, const os::ProcessTable& members);

}  // namespace paddock::range
