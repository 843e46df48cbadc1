#pragma once

#include <paddock/range.hpp>

#include "range/request.hpp"

namespace paddock::range {

/// As `describe`, with the command's streams, and its script if it has one.
Result<Request> with_streams(const Command& command, const Defaults& defaults,
                             const RangeOptions& streams = {});

}  // namespace paddock::range
