#pragma once

#include <paddock/stream.hpp>

#include "range/request.hpp"

namespace paddock::range {

struct Streams {
  std::optional<StreamMode> in{};  ///< By default, as `Command::input` and `keep_stdin` say.
  StreamMode out = stream::Collect{};
  StreamMode err = stream::Merge{};
};

/// As `describe`, with the command's streams, and its script if it has one.
Result<Request> with_streams(const Command& command, const Defaults& defaults, const Streams& streams = {});

}  // namespace paddock::range
