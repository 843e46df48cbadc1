#include <algorithm>
#include <chrono>

#include "os/file/file.hpp"
#include "os/system/windows.hpp"

namespace paddock::os {
namespace {

Handle open_path(const std::filesystem::path& path, DWORD access, DWORD sharing, DWORD disposition) {
  return own(
      ::CreateFileW(path.c_str(), access, sharing, nullptr, disposition, FILE_ATTRIBUTE_NORMAL, nullptr));
}

DWORD at_most_one_call(std::size_t size) { return static_cast<DWORD>(std::min<std::size_t>(size, 1 << 20)); }

OVERLAPPED position(std::uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

}  // namespace

Handle create_file(const std::filesystem::path& path) {
  return open_path(path, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                   CREATE_ALWAYS);
}

Handle open_to_append(const std::filesystem::path& path) {
  return open_path(path, FILE_APPEND_DATA | SYNCHRONIZE,
                   FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, OPEN_EXISTING);
}

Handle open_shared(const std::filesystem::path& path, Opening opening) {
  return open_path(path, GENERIC_READ | FILE_APPEND_DATA,
                   FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                   opening == Opening::anew ? CREATE_NEW : OPEN_EXISTING);
}

// Locks are mandatory here, so this one is on a byte that no file reaches.
bool try_lock(const Handle& file) { return ::LockFile(raw(file), 0, 1U << 30, 1, 0) != 0; }

bool is_removed(const Handle& file) {
  FILE_STANDARD_INFO info{};
  return ::GetFileInformationByHandleEx(raw(file), FileStandardInfo, &info, sizeof info) != 0 &&
         info.DeletePending != 0;
}

std::string_view read_at(const Handle& file, std::uint64_t offset, std::span<char> buffer) {
  OVERLAPPED place = position(offset);
  DWORD count = 0;
  ::ReadFile(raw(file), buffer.data(), at_most_one_call(buffer.size()), &count, &place);
  return {buffer.data(), count};
}

bool write_at(const Handle& file, std::uint64_t offset, std::string_view bytes) {
  OVERLAPPED place = position(offset);
  DWORD count = 0;
  ::WriteFile(raw(file), bytes.data(), at_most_one_call(bytes.size()), &count, &place);
  return count == bytes.size();
}

Handle open_locked(const std::filesystem::path& path, std::chrono::milliseconds patience) {
  Handle file = open_path(path, GENERIC_READ | GENERIC_WRITE,
                          FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, OPEN_ALWAYS);
  // A wait for the lock would have no time limit, and the holder may have been suspended.
  const auto give_up_at = std::chrono::steady_clock::now() + patience;
  while (file && !::LockFile(raw(file), 0, 0, MAXDWORD, 0)) {
    if (::GetLastError() != ERROR_LOCK_VIOLATION || std::chrono::steady_clock::now() > give_up_at) return {};
    ::Sleep(1);
  }
  return file;
}

Handle lock_folder(const std::filesystem::path& path, std::chrono::milliseconds patience) {
  const auto give_up_at = std::chrono::steady_clock::now() + patience;
  while (true) {
    Handle lock = own(::CreateFileW((path / ".paddock-lock").c_str(), GENERIC_WRITE, 0, nullptr, OPEN_ALWAYS,
                                    FILE_FLAG_DELETE_ON_CLOSE, nullptr));
    if (lock || ::GetLastError() != ERROR_SHARING_VIOLATION || std::chrono::steady_clock::now() > give_up_at)
      return lock;
    ::Sleep(1);
  }
}

// A new file inherits its folder's access list.
bool copy_owner(const std::filesystem::path& /*from*/, const std::filesystem::path& /*to*/) { return true; }

bool rewind(const Handle& file) { return ::SetFilePointerEx(raw(file), {}, nullptr, FILE_BEGIN) != 0; }

// They inherit their parent's access list, which in a user's profile is private.
bool make_folders(const std::filesystem::path& path) {
  const auto make = [&] {
    return ::CreateDirectoryW(path.c_str(), nullptr) || ::GetLastError() == ERROR_ALREADY_EXISTS;
  };
  return make() || (::GetLastError() == ERROR_PATH_NOT_FOUND && path.has_relative_path() &&
                    make_folders(path.parent_path()) && make());
}

std::string_view read_some(Native source, std::span<char> buffer) {
  DWORD count = 0;
  // A pipe ends with an error. A read of nothing from one is only somebody's empty write. But Wine
  // ends a Unix pipe with such a read, and then refuses a look into it.
  while (::ReadFile(raw(source), buffer.data(), at_most_one_call(buffer.size()), &count, nullptr) &&
         count == 0 && ::GetFileType(raw(source)) == FILE_TYPE_PIPE &&
         ::PeekNamedPipe(raw(source), nullptr, 0, nullptr, nullptr, nullptr)) {
  }
  return {buffer.data(), count};
}

bool write_all(Native sink, std::string_view bytes) {
  while (!bytes.empty()) {
    DWORD count = 0;
    if (!::WriteFile(raw(sink), bytes.data(), at_most_one_call(bytes.size()), &count, nullptr)) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

}  // namespace paddock::os
