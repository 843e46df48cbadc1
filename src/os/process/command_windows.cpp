#include "os/process/command_windows.hpp"

#include <algorithm>
#include <array>

#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::os {
namespace {

namespace fs = std::filesystem;

/// As the system will open it. That drops trailing dots and spaces, behind which a batch file could hide.
fs::path full_path(const fs::path& path) {
  std::wstring full(::GetFullPathNameW(path.c_str(), 0, nullptr, nullptr), L'\0');
  const DWORD size = ::GetFullPathNameW(path.c_str(), static_cast<DWORD>(full.size()), full.data(), nullptr);
  full.resize(size < full.size() ? size : 0);
  return full;
}

std::optional<fs::path> complete_name(const fs::path& stem) {
  for (const std::wstring_view extension : {L"", L".com", L".exe", L".bat", L".cmd"}) {
    // Beside `npm.cmd` lies `npm`, a script for another system.
    if (extension.empty() && !stem.has_extension()) continue;
    if (fs::path file = full_path(fs::path(stem) += extension); is_executable(file)) return file;
  }
  return std::nullopt;
}

/// The `bash` in these folders starts WSL, whose work would run outside the job that is then proven empty.
bool is_launcher_of_wsl(const fs::path& file) {
  const std::string folder = text::lower(text::from_path(file.parent_path().filename()));
  return text::lower(text::from_path(file.stem())) == "bash" &&
         (folder == "system32" || folder == "sysnative" || folder == "windowsapps");
}

/// Git for Windows puts only `git` in `PATH`, from its folder `cmd` or `mingw64\bin`.
std::optional<fs::path> git_bash(std::string_view path) {
  const auto git = locate_program("git", path, {});
  if (!git) return std::nullopt;
  const fs::path above = git->parent_path().parent_path();
  const auto beside = complete_name(above / "bin" / "bash");
  return beside ? beside : complete_name(above.parent_path() / "bin" / "bash");
}

bool is_batch_file(const fs::path& program) {
  const std::string extension = text::lower(text::from_path(program.extension()));
  return extension == ".bat" || extension == ".cmd";
}

/// To the C runtime, backslashes are plain text unless a quotation mark follows them.
std::string in_quotes(std::string_view argument) {
  std::string quoted = "\"";
  std::size_t backslashes = 0;
  for (const char c : argument) {
    if (c == '"') quoted.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    quoted += c;
  }
  return quoted.append(backslashes, '\\') + '"';
}

std::string quoted_if_it_has(std::string_view special, std::string_view argument) {
  const bool plain = !argument.empty() && argument.find_first_of(special) == std::string_view::npos;
  return plain ? std::string(argument) : in_quotes(argument);
}

Result<std::string> batch_line(const std::string& file, std::span<const std::string> arguments) {
  // Quotation marks disarm all else that `cmd.exe` acts on.
  const auto is_live = [](const std::string& word) {
    return word.find_first_of("\"%\r\n") != std::string::npos;
  };
  if (is_live(file) || std::ranges::any_of(arguments, is_live)) {
    return fail(
        ErrorCode::invalid_argument,
        "'" + text::one_line(file) +
            "' is a batch file, so neither its path nor an argument can hold '\"', '%' or a line break");
  }
  std::string line = in_quotes(file);
  // Beyond ASCII, some code pages have a further kind of space.
  for (const auto& argument : arguments) {
    const bool plain = !argument.empty() && std::ranges::all_of(argument, [](char c) {
      return c > ' ' && c <= '~' && !text::contains("&|<>^()[]{}!,;='`~+", {&c, 1});
    });
    line += " " + (plain ? argument : in_quotes(argument));
  }
  return in_quotes(text::from_path(cmd_program())) + " /d /e:on /v:off /s /c \"" + line + '"';
}

/// The system wants it sorted by name, and ended by an empty entry.
std::wstring environment_block(const std::vector<std::string>& environment) {
  std::vector<std::wstring> entries(environment.size());
  std::ranges::transform(environment, entries.begin(), widen);
  const auto name = [](std::wstring_view entry) { return entry.substr(0, entry.find(L'=', 1)); };
  std::ranges::sort(entries, [&](const auto& left, const auto& right) {
    return compare_names(name(left), name(right)) < 0;
  });
  std::wstring block;
  for (const auto& entry : entries) block.append(entry).push_back(L'\0');
  return block + L'\0';
}

/// It points to the values that it is given, which must outlive it.
class Attributes {
 public:
  Attributes() {
    constexpr DWORD most = 3;
    SIZE_T size = 0;
    ::InitializeProcThreadAttributeList(nullptr, most, 0, &size);
    storage_.resize(size);
    if (!::InitializeProcThreadAttributeList(list(), most, 0, &size)) throw std::bad_alloc();
  }
  Attributes(const Attributes&) = delete;
  Attributes& operator=(const Attributes&) = delete;
  ~Attributes() { ::DeleteProcThreadAttributeList(list()); }

  LPPROC_THREAD_ATTRIBUTE_LIST list() {
    return reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage_.data());
  }
  bool set(DWORD_PTR attribute, void* value, std::size_t size) {
    return ::UpdateProcThreadAttribute(list(), 0, attribute, value, size, nullptr, nullptr) != 0;
  }

 private:
  std::vector<std::byte> storage_;
};

/// `PROC_THREAD_ATTRIBUTE_JOB_LIST`, which mingw-w64 10 lacks.
constexpr DWORD_PTR job_list_attribute = ProcThreadAttributeValue(13, FALSE, TRUE, FALSE);

}  // namespace

fs::path cmd_program() {
  std::array<wchar_t, MAX_PATH> folder{};
  ::GetSystemDirectoryW(folder.data(), MAX_PATH);
  return fs::path(folder.data()) / "cmd.exe";
}

std::optional<fs::path> locate_program(std::string_view name, std::string_view path, const fs::path& folder) {
  if (name.empty()) return std::nullopt;
  if (name.find_first_of("\\/:") != std::string_view::npos) return complete_name(folder / widen(name));
  for (const auto entry : text::split(path, ';')) {
    const fs::path place = widen(text::replace_all(entry, "\"", ""));
    auto file = place.is_absolute() ? complete_name(place / widen(name)) : std::nullopt;
    if (file && !is_launcher_of_wsl(*file)) return file;
  }
  const std::string wanted = text::lower(name);
  return wanted == "bash" || wanted == "bash.exe" ? git_bash(path) : std::nullopt;
}

Result<Invocation> invoke(const fs::path& program, std::span<const std::string> arguments,
                          std::string_view verbatim) {
  const bool batch = is_batch_file(program);
  Result<std::string> line = in_quotes(text::from_path(program));
  if (batch) {
    line = batch_line(text::from_path(program), arguments);
    if (!line) return fail(line.error());
  } else {
    // Programs from Cygwin and MSYS2 also expand wildcards and braces, and take single quotes.
    for (const auto& argument : arguments) *line += " " + quoted_if_it_has(" \t\n\v\r\"'*?[{", argument);
  }
  if (!verbatim.empty()) line->append(" ").append(verbatim);
  Invocation invocation{batch ? cmd_program() : program, widen(*line)};
  const bool for_cmd = compare_names(invocation.program.filename().native(), L"cmd.exe") == 0;
  if (const auto longest = for_cmd ? longest_cmd_line : longest_command_line;
      invocation.line.size() > longest) {
    return fail(ErrorCode::limit_reached,
                std::string("the command line is too long for ") + (for_cmd ? "cmd.exe" : "Windows") +
                    " (limit: " + std::to_string(longest) + " characters): put it in a file");
  }
  return invocation;
}

std::optional<NewProcess> start_process(const Startup& startup) {
  std::vector<HANDLE> inherited;
  for (const Handle& handle : startup.handles) {
    if (handle) inherited.push_back(raw(handle));
  }
  HANDLE job = raw(startup.job);
  Attributes attributes;
  if ((!inherited.empty() && !attributes.set(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited.data(),
                                             inherited.size() * sizeof(HANDLE))) ||
      (startup.job != no_handle && !attributes.set(job_list_attribute, &job, sizeof job)) ||
      (startup.pseudoconsole != nullptr &&
       !attributes.set(PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, startup.pseudoconsole, sizeof(HPCON)))) {
    return std::nullopt;
  }

  const auto stream = [&](std::size_t index) {
    return index < startup.handles.size() && startup.handles[index] ? raw(startup.handles[index]) : nullptr;
  };
  STARTUPINFOEXW info{};
  info.StartupInfo.cb = sizeof info;
  // Named even on a pseudoconsole: as null they become its own, and unnamed they would be copies of ours.
  info.StartupInfo.dwFlags = STARTF_FORCEOFFFEEDBACK | STARTF_USESTDHANDLES;
  if (startup.windows == Windows::hidden) info.StartupInfo.dwFlags |= STARTF_USESHOWWINDOW;
  info.StartupInfo.wShowWindow = SW_HIDE;
  info.StartupInfo.hStdInput = stream(0);
  info.StartupInfo.hStdOutput = stream(1);
  info.StartupInfo.hStdError = stream(2);
  info.lpAttributeList = attributes.list();

  std::wstring line = startup.invocation.line;
  std::wstring block = startup.environment != nullptr ? environment_block(*startup.environment) : L"";
  PROCESS_INFORMATION made{};
  if (!::CreateProcessW(startup.invocation.program.c_str(), line.data(), nullptr, nullptr, !inherited.empty(),
                        startup.flags | EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT,
                        block.empty() ? nullptr : block.data(),
                        startup.folder.empty() ? nullptr : startup.folder.c_str(), &info.StartupInfo,
                        &made)) {
    return std::nullopt;
  }
  return NewProcess{made.dwProcessId, own(made.hProcess), own(made.hThread)};
}

std::vector<Handle> copy_own_streams() {
  std::vector<Handle> streams;
  for (const DWORD stream : {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
    streams.push_back(copy_handle(native(::GetStdHandle(stream)), true));
  }
  return streams;
}

}  // namespace paddock::os
