#pragma once

// Facts about the host's own process.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <paddock/error.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "os/system/handle.hpp"

namespace paddock::os {

/// As `NAME=value`, in UTF-8.
std::vector<std::string> environment();
/// Not set if it is empty.
std::optional<std::string> variable(std::string_view name);
/// Whether a `NAME=value` entry sets that variable, by the system's rules of case.
bool sets_variable(std::string_view entry, std::string_view name);

/// With all links resolved.
std::filesystem::path own_program();
/// The path that the present folder had, if it has been deleted. Empty if that is not known.
std::filesystem::path deleted_present_folder();
/// The file name that a program called `name` has here.
std::string program_file(std::string_view name);
bool is_executable(const std::filesystem::path& file);
/// Looks in the host's `PATH`.
std::optional<std::filesystem::path> find_program(std::string_view name);

/// Where Paddock keeps this user's lasting data. Empty if there is no such place. It may not exist yet.
std::filesystem::path state_folder();
/// The same, but empty for root in another user's home, as under `sudo -E`. What root made there would shut
/// that user out.
std::filesystem::path own_state_folder();

/// How many descriptors this process may have open.
std::uint64_t descriptor_limit();
void raise_descriptor_limit();

/// For a program of ours, whose threads allocate little: a heap for each would only slow its start. POSIX
/// only.
void share_one_heap();
/// Or the heap would shrink and grow again for every few pieces of a stream. POSIX only.
void keep_freed_memory(int most_bytes);
/// glibc keeps all that was freed below a block that is still in use, until it is told this.
void return_freed_memory();

/// A file with no name, open for reading from its start.
Result<Handle> anonymous_file(std::string_view content);

/// Sixteen hexadecimal digits that nobody can guess.
std::string random_token();

}  // namespace paddock::os
