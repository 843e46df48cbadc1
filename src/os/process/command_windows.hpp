#pragma once

// From a name and arguments to a new process. Windows passes a program one line of text, which the program
// splits by itself, and `cmd.exe` splits it by other rules than all the rest.

#include <filesystem>
#include <optional>
#include <paddock/error.hpp>
#include <span>
#include <vector>

#include "os/system/windows.hpp"

namespace paddock::os {

/// In UTF-16 units, for the whole line.
inline constexpr std::size_t longest_cmd_line = 8191;
inline constexpr std::size_t longest_command_line = 32766;

/// The system's own, which no variable or folder can replace.
std::filesystem::path cmd_program();

/// The file that `name` means, with or without `.com`, `.exe`, `.bat` or `.cmd`. A bare name is looked for in
/// `path` alone, never in the present folder. Others start from `folder`, if that is not empty. A bare
/// `bash` never means WSL's, and means Git's if `path` has no other.
std::optional<std::filesystem::path> locate_program(std::string_view name, std::string_view path,
                                                    const std::filesystem::path& folder);

struct Invocation {
  std::filesystem::path program{};
  std::wstring line{};
};
/// Quotes the arguments so that they arrive unchanged, and lets `verbatim` follow as it is. A batch file is
/// run by `cmd.exe`, so an argument that this would act on is refused.
Result<Invocation> invoke(const std::filesystem::path& program, std::span<const std::string> arguments,
                          std::string_view verbatim = {});

enum class Windows { hidden, as_the_program_likes };

struct Startup {
  Invocation invocation{};
  DWORD flags = 0;
  const std::vector<std::string>* environment = nullptr;  ///< Null for our own.
  std::filesystem::path folder{};                         ///< Empty for our own.
  /// Input, output and errors, where there are any, and then others. It inherits these and no more, so they
  /// must be inheritable.
  std::span<const Handle> handles{};
  Native job = no_handle;  ///< It is born in this.
  HPCON pseudoconsole = nullptr;
  Windows windows = Windows::hidden;
};
struct NewProcess {
  Pid pid = 0;
  Handle process{};
  Handle thread{};
};
/// The one call of `CreateProcess`. A failure leaves its cause in `last_error`.
std::optional<NewProcess> start_process(const Startup& startup);

/// Inheritable copies of our own three streams. One that we lack is empty.
std::vector<Handle> copy_own_streams();

}  // namespace paddock::os
