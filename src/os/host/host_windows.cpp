#include "os/system/windows.hpp"
// It needs the header above.
#include <bcrypt.h>

#include <array>
#include <memory>

#include "os/host/host.hpp"
#include "os/process/command_windows.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::os {

std::vector<std::string> environment() {
  const std::unique_ptr<wchar_t, decltype(&::FreeEnvironmentStringsW)> block(::GetEnvironmentStringsW(),
                                                                             ::FreeEnvironmentStringsW);
  std::vector<std::string> entries;
  for (const wchar_t* next = block.get(); next != nullptr && *next != L'\0';) {
    const std::wstring_view entry = next;
    entries.push_back(narrow(entry));
    next += entry.size() + 1;
  }
  return entries;
}

std::optional<std::string> variable(std::string_view name) {
  std::wstring value(32768, L'\0');
  value.resize(
      ::GetEnvironmentVariableW(widen(name).c_str(), value.data(), static_cast<DWORD>(value.size())));
  return value.empty() ? std::nullopt : std::optional(narrow(value));
}

bool sets_variable(std::string_view entry, std::string_view name) {
  const auto end = entry.find('=', 1);  // `cmd.exe` keeps each drive's folder in a variable like `=C:`.
  return end != std::string_view::npos && compare_names(widen(entry.substr(0, end)), widen(name)) == 0;
}

std::filesystem::path own_program() {
  std::wstring name(32768, L'\0');
  name.resize(::GetModuleFileNameW(nullptr, name.data(), static_cast<DWORD>(name.size())));
  return name;
}

// A process's present folder cannot be deleted.
std::filesystem::path deleted_present_folder() { return {}; }

std::string program_file(std::string_view name) { return std::string(name) + ".exe"; }

bool is_executable(const std::filesystem::path& file) {
  const DWORD attributes = ::GetFileAttributesW(file.c_str());
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0;
}

std::optional<std::filesystem::path> find_program(std::string_view name) {
  return locate_program(name, variable("PATH").value_or(""), {});
}

std::filesystem::path state_folder() {
  for (const char* name : {"XDG_STATE_HOME", "LOCALAPPDATA"}) {
    const auto place = text::to_path(variable(name).value_or(""));
    if (place.is_absolute()) return place / "paddock";
  }
  return {};
}

std::filesystem::path own_state_folder() { return state_folder(); }

// A process may have some sixteen million handles.
std::uint64_t descriptor_limit() { return std::uint64_t{1} << 24; }
void raise_descriptor_limit() {}

void return_freed_memory() {}

std::string random_token() {
  std::array<char, 8> bytes{};
  if (::BCryptGenRandom(nullptr, reinterpret_cast<UCHAR*>(bytes.data()), static_cast<ULONG>(bytes.size()),
                        BCRYPT_USE_SYSTEM_PREFERRED_RNG) != 0) {
    throw std::system_error(std::make_error_code(std::errc::io_error), "BCryptGenRandom");
  }
  return text::hexadecimal({bytes.data(), bytes.size()});
}

}  // namespace paddock::os
