#pragma once

#include <paddock/stream.hpp>

#include "os/ipc/pipe.hpp"
#include "rpc/app.hpp"
#include "rpc/arguments.hpp"

namespace paddock::rpc {

/// What an app has asked one of a command's streams to be.
struct AskedStream {
  StreamMode mode = stream::Null{};
  std::optional<Channel> channel{};
};

/// Reads the argument `stdin`, `stdout` or `stderr`.
Result<AskedStream> read_stream(const Arguments& arguments, os::StandardStream which, const App& app);

Parameter channel_parameter();

}  // namespace paddock::rpc
