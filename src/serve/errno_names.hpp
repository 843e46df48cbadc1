#pragma once

#include <string_view>
#include <system_error>

namespace paddock::serve {

/// For the causes that can keep a command from starting; else empty. Their numbers differ between systems.
inline std::string_view errno_name(std::errc cause) {
  using enum std::errc;
  switch (cause) {
    case no_such_file_or_directory: return "ENOENT";
    case permission_denied: return "EACCES";
    case operation_not_permitted: return "EPERM";
    case not_a_directory: return "ENOTDIR";
    case is_a_directory: return "EISDIR";
    case executable_format_error: return "ENOEXEC";
    case argument_list_too_long: return "E2BIG";
    case filename_too_long: return "ENAMETOOLONG";
    case too_many_symbolic_link_levels: return "ELOOP";
    case text_file_busy: return "ETXTBSY";
    case too_many_files_open: return "EMFILE";
    case too_many_files_open_in_system: return "ENFILE";
    case not_enough_memory: return "ENOMEM";
    case resource_unavailable_try_again: return "EAGAIN";
    case no_space_on_device: return "ENOSPC";
    case read_only_file_system: return "EROFS";
    case no_such_device_or_address: return "ENXIO";
    case bad_file_descriptor: return "EBADF";
    case io_error: return "EIO";
    default: return {};
  }
}

}  // namespace paddock::serve
