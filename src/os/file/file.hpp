#pragma once

// Blocking I/O, on handles that no child inherits. A failure leaves its cause in `last_error`.

#include <chrono>
#include <filesystem>
#include <span>
#include <string_view>

#include "os/system/handle.hpp"

namespace paddock::os {

/// Makes it, or empties it, for writing. `/dev/fd/N` and its kin may be a socket.
Handle create_file(const std::filesystem::path& path);
/// One that is there already, for writing at its end.
Handle open_to_append(const std::filesystem::path& path);

enum class Opening { existing, anew };
/// A private file that several programs read, and add to at its end. It can be removed while it is open.
Handle open_shared(const std::filesystem::path& path, Opening opening);
/// A lock that hinders no read or write, and lasts until the file is closed. False if another has it.
bool try_lock(const Handle& file);
/// Whether no path leads to it any more.
bool is_removed(const Handle& file);
/// Empty at the end, or on failure.
std::string_view read_at(const Handle& file, std::uint64_t offset, std::span<char> buffer);
/// For one from `create_file`.
bool write_at(const Handle& file, std::uint64_t offset, std::string_view bytes);

/// Opens or makes a private file for reading and writing, locked against others who call this. It waits
/// that long for the lock, and refuses what is not a regular file, since a read of that could block.
Handle open_locked(const std::filesystem::path& path, std::chrono::milliseconds patience);
/// The same lock on a folder. It leaves nothing there.
Handle lock_folder(const std::filesystem::path& path, std::chrono::milliseconds patience);
/// Does nothing, and succeeds, for all but root, who alone can give a file away.
bool copy_owner(const std::filesystem::path& from, const std::filesystem::path& to);
bool rewind(const Handle& file);
/// Makes the folder and those above it, where missing, for this user alone.
bool make_folders(const std::filesystem::path& path);

/// Empty at the end, or on failure.
std::string_view read_some(Native source, std::span<char> buffer);
bool write_all(Native sink, std::string_view bytes);

}  // namespace paddock::os
