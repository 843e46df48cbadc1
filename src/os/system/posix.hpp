#pragma once

// What the POSIX bodies share. Portable code does not include this.

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <optional>
#include <paddock/error.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "os/system/handle.hpp"

namespace paddock::os {

/// Where programs are looked for when there is no `PATH`.
inline constexpr std::string_view default_path = "/usr/local/bin:/usr/bin:/bin";

/// Makes a system call again for as long as a signal interrupts it.
template <class SystemCall>
auto retry(const SystemCall& call) {
  while (true) {
    const auto result = call();
    if (result != -1 || errno != EINTR) return result;
  }
}

Handle open_file(const std::string& path, int flags, int folder = AT_FDCWD);
/// Reads to the end, as files in /proc and /sys need. Leaves `errno` set if it fails.
std::optional<std::string> read_file(const std::string& path, int folder = AT_FDCWD);
bool write_file(const std::string& path, std::string_view content, int folder = AT_FDCWD);
/// Whether the path still means that open file.
bool names_file(const std::string& path, const Handle& file);
/// Without `.` and `..`. Empty if the folder cannot be read.
std::vector<std::string> list_folder(const std::string& path);
/// Never blocks, and neither does the socket.
Handle connect_local_socket(const std::string& path);
/// Closes those from `first` up that do not close on exec, and so are not our own.
void close_inheritable(int first);
/// Reads a local socket as `read` would. If descriptors came with the bytes, `handles` is set: to none, if
/// some were lost for want of room.
ssize_t receive(int socket, std::span<char> buffer, std::optional<std::vector<Handle>>& handles);
void set_nonblocking(const Handle& handle);
/// The null-terminated array that `exec` takes. It points into `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

// Each system has its own way to make these close on exec, and to keep SIGPIPE from the host.
Result<std::array<Handle, 2>> make_pipe();
Result<std::array<Handle, 2>> make_socket_pair();
/// Undoes that for an end that a command will write to, since it would inherit the setting.
void restore_sigpipe(const Handle& pipe);
Handle make_local_socket();
Handle make_unnamed_file();
/// At most 256 bytes.
bool fill_at_random(std::span<char> bytes);
/// Of a connected local socket.
bool peer_is_this_user(const Handle& socket);
/// 0 if it is not known.
std::int64_t peer_pid(const Handle& socket);
/// The most that a terminal which gathers lines takes before the line end.
std::size_t longest_terminal_line();
/// Closes every descriptor from `first` up, but for `spared`, which must be sorted.
void close_descriptors(int first, const std::vector<int>& spared);

}  // namespace paddock::os
