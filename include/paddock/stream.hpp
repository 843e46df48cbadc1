#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <variant>

namespace paddock {

enum class Stream { out, err };

/// What one of a command's three standard streams is.
namespace stream {

/// Output for `Range::read`. A command that gets ahead of its reader waits, so nothing is lost. As input, it
/// is the same as `Command::keep_stdin`.
struct Pipe {};
/// Output for `Range::output`, which keeps its newest bytes. The command never waits.
struct Collect {
  std::size_t keep_bytes = std::size_t{16} << 20;
};
/// The host's own. The command still has no controlling terminal, and on Windows no share in a console.
struct Inherit {};
struct Null {};
/// A relative path begins in the host's present folder, not the command's. Output and errors that name one
/// file share it. A FIFO is refused as input.
struct File {
  std::filesystem::path path{};
  bool append = false;
};
/// A descriptor or `HANDLE` of the host's. The command gets a copy.
struct Descriptor {
  std::intptr_t native = -1;
};
/// For standard error: whatever standard output is, so that their order holds.
struct Merge {};

}  // namespace stream

using StreamMode = std::variant<stream::Pipe, stream::Collect, stream::Inherit, stream::Null, stream::File,
                                stream::Descriptor, stream::Merge>;

}  // namespace paddock
