#include "os/system/windows.hpp"
// It needs the header above.
#include <shellapi.h>

#include "os/file/file.hpp"
#include "os/host/console.hpp"
#include "os/system/error.hpp"

namespace paddock::os::console {
namespace {

/// A console would take the bytes for text in its own code page.
bool write_text(DWORD stream, std::string_view bytes) {
  HANDLE sink = ::GetStdHandle(stream);
  if (DWORD mode = 0; !::GetConsoleMode(sink, &mode)) return write_all(native(sink), bytes);
  const std::wstring text = widen(bytes);
  for (std::wstring_view rest = text; !rest.empty();) {
    DWORD count = 0;
    if (!::WriteConsoleW(sink, rest.data(), static_cast<DWORD>(rest.size()), &count, nullptr)) return false;
    rest.remove_prefix(count);
  }
  return true;
}

}  // namespace

// Those that `main` gets have lost whatever the ANSI code page lacks.
std::vector<std::string> prepare(int /*argc*/, char** /*argv*/) {
  int count = 0;
  wchar_t** words = ::CommandLineToArgvW(::GetCommandLineW(), &count);
  if (words == nullptr) throw std::system_error(last_error(), "cannot read the command line");
  std::vector<std::string> arguments;
  for (const wchar_t* word : std::span(words, count)) arguments.push_back(narrow(word));
  ::LocalFree(words);
  return arguments;
}

namespace {

void release(DWORD stream) {
  HANDLE handle = ::GetStdHandle(stream);
  const bool doubles_as_error = stream != STD_ERROR_HANDLE && handle == ::GetStdHandle(STD_ERROR_HANDLE);
  if (doubles_as_error || ::GetFileType(handle) != FILE_TYPE_PIPE) return;
  ::SetStdHandle(stream, nullptr);
  ::CloseHandle(handle);
}

}  // namespace

void release_inherited() {
  release(STD_INPUT_HANDLE);
  release(STD_OUTPUT_HANDLE);
}

void release_error() { release(STD_ERROR_HANDLE); }

bool detach(const std::function<void()>& /*work*/) { return false; }

std::string_view read(std::span<char> buffer) {
  HANDLE source = ::GetStdHandle(STD_INPUT_HANDLE);
  if (DWORD mode = 0; !::GetConsoleMode(source, &mode)) return read_some(native(source), buffer);
  // Read as bytes, a console would take Ctrl-Z for the end, and spoil all but ASCII.
  std::wstring units(buffer.size() / 3, L'\0');
  DWORD count = 0;
  ::ReadConsoleW(source, units.data(), static_cast<DWORD>(units.size() - 1), &count, nullptr);
  if (DWORD more = 0; count > 0 && IS_HIGH_SURROGATE(units[count - 1]) &&
                      ::ReadConsoleW(source, &units[count], 1, &more, nullptr)) {
    count += more;
  }
  return {buffer.data(), narrow({units.data(), count}).copy(buffer.data(), buffer.size())};
}

std::string_view receive(std::span<char> buffer, std::optional<std::vector<Handle>>& /*handles*/) {
  return read(buffer);
}

std::vector<Handle> take_descriptors_3_to_5() { return {}; }

// A pipe admits to its end only once it is empty. A client that has gone also fails our next write.
bool input_hung_up() {
  return !::PeekNamedPipe(::GetStdHandle(STD_INPUT_HANDLE), nullptr, 0, nullptr, nullptr, nullptr) &&
         ::GetLastError() == ERROR_BROKEN_PIPE;
}

// The size of a pipe is for its maker to choose.
void prepare_to_stream() {}

bool write(std::string_view bytes) { return write_text(STD_OUTPUT_HANDLE, bytes); }

void write_error(std::string_view bytes) { write_text(STD_ERROR_HANDLE, bytes); }

}  // namespace paddock::os::console
