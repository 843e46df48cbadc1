#pragma once

// The process's own standard streams. These calls block, and only Paddock's own programs make them.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "os/system/handle.hpp"

namespace paddock::os::console {

/// Call it first. Keeps our own files from landing on closed ones.
/// Returns the program's arguments in UTF-8.
std::vector<std::string> prepare(int argc, char** argv);

/// Closes all that we inherited but standard error, once a command has them, so that the other ends see the
/// command close them. `release_error` does the same for the last.
void release_inherited();
void release_error();

/// Does `work` in a copy of this process that is no child of ours, and has neither our streams, our folder
/// nor our session. Call it before any thread is started. False if it cannot, as on Windows.
bool detach(const std::function<void()>& work);

/// Empty at the end of the input.
std::string_view read(std::span<char> buffer);
/// The same. If the input is a local socket and descriptors came with the bytes, `handles` is set.
std::string_view receive(std::span<char> buffer, std::optional<std::vector<Handle>>& handles);
/// Descriptors 3, 4 and 5, if we were started with all three. Call it before anything is opened.
std::vector<Handle> take_descriptors_3_to_5();
/// Whether the writer of our input has gone, even if some of it is unread.
bool input_hung_up();

/// Makes room for much output, so that a quick reader and we wait for each other less often.
void prepare_to_stream();
/// False once nobody reads it any more.
bool write(std::string_view bytes);
void write_error(std::string_view bytes);

}  // namespace paddock::os::console
