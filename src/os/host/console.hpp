#pragma once

// The process's own standard streams. These calls block, and only the `paddock` program makes them.

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::os::console {

/// Call it first. Keeps our own files from landing on closed ones.
/// Returns the program's arguments in UTF-8.
std::vector<std::string> prepare(int argc, char** argv);

/// Empty at the end of the input.
std::string_view read(std::span<char> buffer);
/// Whether the writer of our input has gone, even if some of it is unread.
bool input_hung_up();

/// False once nobody reads it any more.
bool write(std::string_view bytes);
void write_error(std::string_view bytes);

}  // namespace paddock::os::console
