#pragma once

#include <paddock/error.hpp>
#include <string>
#include <string_view>

namespace paddock::terminal {

/// What an xterm sends for a named key, such as `Enter`, `C-c`, `Ctrl+Left` or `F5`, or for one character.
Result<std::string> key_bytes(std::string_view key, bool application_cursor_keys);

/// What typing the text sends: each line end is Enter.
std::string typed(std::string_view text);

/// What a terminal sends to a program that has turned bracketed paste on. The text cannot end the paste
/// early.
std::string pasted(std::string_view text);

}  // namespace paddock::terminal
