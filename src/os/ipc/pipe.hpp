#pragma once

#include <filesystem>
#include <paddock/error.hpp>

#include "os/system/handle.hpp"

namespace paddock::os {

/// A pipe between the loop and a child.
struct Pipe {
  Handle ours;
  Handle theirs;
};
Result<Pipe> pipe_from_child();
Result<Pipe> pipe_to_child();

// What else a child's stream can be.
enum class StandardStream { in, out, err };
Native own_stream(StandardStream which);
std::filesystem::path null_device();
enum class FileUse { read, replace, append };
/// It does not wait for the other end of a FIFO. A failure leaves its cause in `last_error`.
Handle open_for_child(const std::filesystem::path& path, FileUse use);
/// For all who share the stream. Windows has no such setting.
void make_blocking(const Handle& stream);
/// `what` names it in an error.
Result<Handle> duplicate(Native handle, const std::string& what = "a pipe");

}  // namespace paddock::os
