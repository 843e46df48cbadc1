#include <array>
#include <paddock/status.hpp>

#include "base/immortal.hpp"
#include "os/system/error.hpp"
#include "os/system/windows.hpp"
#include "os/thread/thread.hpp"

namespace paddock {

// Nothing dies of a signal here.
std::string signal_name(int signal) { return std::to_string(signal); }
std::optional<int> parse_signal(std::string_view /*name*/) { return std::nullopt; }

namespace os {
namespace {

/// The standard library gives the system's messages in the ANSI code page.
class Utf8Category final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "windows"; }

  [[nodiscard]] std::string message(int code) const override {
    std::array<wchar_t, 512> buffer{};
    ::FormatMessageW(
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK, nullptr,
        static_cast<DWORD>(code), 0, buffer.data(), static_cast<DWORD>(buffer.size()), nullptr);
    std::string words = narrow(buffer.data());
    words.erase(words.find_last_not_of(". \r\n") + 1);
    return words.empty() ? "error " + std::to_string(code) : words;
  }

  [[nodiscard]] std::error_condition default_error_condition(int code) const noexcept override {
    return std::system_category().default_error_condition(code);
  }
};

}  // namespace

std::error_code last_error() {
  const auto cause = static_cast<int>(::GetLastError());
  static const auto& category = immortal<Utf8Category>();
  return {cause, category};
}

void Handle::close() {
  if (!*this) return;
  const DWORD cause = ::GetLastError();  // A handle often goes out of scope between a failure and its report.
  ::CloseHandle(raw(release()));
  ::SetLastError(cause);
}

std::wstring widen(std::string_view utf8) {
  if (utf8.empty()) return {};
  std::wstring utf16(utf8.size(), L'\0');
  const auto size = static_cast<int>(utf8.size());
  utf16.resize(::MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, utf16.data(), size));
  return utf16;
}

std::string narrow(std::wstring_view utf16) {
  if (utf16.empty()) return {};
  std::string utf8(3 * utf16.size(), '\0');
  utf8.resize(::WideCharToMultiByte(CP_UTF8, 0, utf16.data(), static_cast<int>(utf16.size()), utf8.data(),
                                    static_cast<int>(utf8.size()), nullptr, nullptr));
  return utf8;
}

int compare_names(std::wstring_view left, std::wstring_view right) {
  return ::CompareStringOrdinal(left.data(), static_cast<int>(left.size()), right.data(),
                                static_cast<int>(right.size()), TRUE) -
         CSTR_EQUAL;
}

Handle make_event() {
  Handle event = own(::CreateEventW(nullptr, TRUE, FALSE, nullptr));
  if (!event) throw std::system_error(last_error(), "CreateEvent");
  return event;
}

Handle copy_handle(Native handle, bool inheritable) {
  if (handle == no_handle) return {};  // To the system, this value means our own process.
  HANDLE copy = nullptr;
  ::DuplicateHandle(::GetCurrentProcess(), raw(handle), ::GetCurrentProcess(), &copy, 0, inheritable,
                    DUPLICATE_SAME_ACCESS);
  return own(copy);
}

// Console events get threads of their own, and a broken pipe raises nothing.
std::thread start_thread(std::function<void()> body) { return std::thread(std::move(body)); }

}  // namespace os
}  // namespace paddock
