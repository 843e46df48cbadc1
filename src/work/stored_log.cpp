#include "work/stored_log.hpp"

#include <algorithm>
#include <fstream>

#include "os/file/file.hpp"
#include "os/system/error.hpp"

namespace paddock::work {
namespace {

using output::Offset;

/// How long after a write was asked for an answer will wait for it. So a disk that hangs delays one answer.
constexpr Duration time_to_write{500};
constexpr std::uint64_t room_for_gap_line = 80;
constexpr std::uint64_t bytes_moved_at_once = std::uint64_t{256} << 10;

std::string read_part(const std::filesystem::path& path, std::uint64_t position, std::uint64_t size) {
  std::string bytes(static_cast<std::size_t>(size), '\0');
  bytes.resize(os::read_at(os::open_shared(path, os::Opening::existing), position, bytes).size());
  return bytes;
}

}  // namespace

std::size_t StoredLog::newest_part() const {
  // It is copied each time that the file is full.
  return static_cast<std::size_t>(std::clamp<std::uint64_t>(size_limit_ / 8, 1, std::uint64_t{8} << 20));
}

// For each write anew, or thousands of jobs' logs would take the descriptors that stopping them needs.
Result<os::Handle> StoredLog::open(LogFolder& folder, std::filesystem::path& path) const {
  if (!path.empty()) {
    if (os::Handle handle = os::open_to_append(path)) return handle;
    return os::cannot("write it");
  }
  const auto name = folder.next_path();
  if (!name) return tl::unexpected(name.error());
  os::Handle handle = os::create_file(*name);
  if (!handle) return os::cannot("make it");
  path = *name;
  using std::filesystem::perms;
  std::error_code ignored;  // Its folder is private in any case.
  std::filesystem::permissions(path, perms::owner_read | perms::owner_write, ignored);
  return handle;
}

Result<void> StoredLog::make_room(LogFile& next, Offset at, std::size_t size) const {
  const std::uint64_t start = size_limit_ - std::min(size_limit_, 2 * newest_part() + room_for_gap_line);
  const std::uint64_t after_start = end_ - (next.gap ? next.gap->to : start);
  const std::uint64_t kept = at == end_ ? std::min<std::uint64_t>(newest_part() - size, after_start) : 0;
  next.gap = {start, at - kept};
  const std::string line =
      "\n[... bytes " + std::to_string(start) + "-" + std::to_string(at - kept) + " left out ...]\n";
  std::fstream file(next.path, std::ios::in | std::ios::out | std::ios::binary);
  file.seekp(static_cast<std::streamoff>(start)) << line;
  for (std::uint64_t left = kept; left != 0 && file;) {
    const std::string piece = read_part(next.path, next.bytes - left, std::min(left, bytes_moved_at_once));
    if (piece.empty()) return os::cannot("read it");
    file << piece;
    left -= piece.size();
  }
  if (!file.flush()) return os::cannot("write it");
  next.bytes = start + line.size() + kept;
  std::error_code failure;
  std::filesystem::resize_file(next.path, next.bytes, failure);
  if (failure) return os::cannot("shorten it", failure);
  return {};
}

void StoredLog::write(LogFolder& folder, Offset at, std::string_view bytes) {
  while (!bytes.empty()) {
    const std::uint64_t most = at < size_limit_ ? size_limit_ - at : newest_part();
    const auto size = static_cast<std::size_t>(std::min<std::uint64_t>(most, bytes.size()));
    write_piece(folder, at, bytes.substr(0, size));
    at += size;
    bytes.remove_prefix(size);
  }
}

void StoredLog::write_piece(LogFolder& folder, Offset at, std::string_view bytes) {
  const std::lock_guard layout(layout_);
  LogFile next = state();
  if (next.end == LogFile::End::failed) return;
  const bool follows = at == end_ && next.bytes + bytes.size() <= size_limit_;
  const auto written = (follows ? Result<void>() : make_room(next, at, bytes.size()))
                           .and_then([&] { return open(folder, next.path); })
                           .and_then([&](const os::Handle& file) -> Result<void> {
                             if (os::write_all(file.native(), bytes)) return {};
                             return os::cannot("write it");
                           });
  Offset end = at + bytes.size();
  if (written) {
    next.bytes += bytes.size();
  } else {
    std::error_code unknown;
    const auto size = std::filesystem::file_size(next.path, unknown);
    end = std::min<Offset>(unknown ? 0 : size, next.gap ? next.gap->from : size_limit_);
    next = {next.path, end, LogFile::End::failed, written.error().message};
  }
  const std::lock_guard lock(mutex_);
  state_ = std::move(next);
  end_ = end;
  progressed_.notify_all();
}

output::Piece StoredLog::read(Offset offset, std::size_t most) {
  const std::lock_guard layout(layout_);
  const LogFile file = state();
  const bool is_past_start = file.gap && offset >= file.gap->from;
  if (is_past_start) offset = std::max(offset, file.gap->to);
  const Offset end = file.gap && !is_past_start ? file.gap->from : end_;
  if (offset >= end) return {};
  const std::uint64_t position = is_past_start ? file.bytes - (end - offset) : offset;
  return {offset, read_part(file.path, position, std::min<std::uint64_t>(most, end - offset))};
}

LogFile StoredLog::state() {
  const std::lock_guard lock(mutex_);
  return state_;
}

void StoredLog::expect_write() {
  const std::lock_guard lock(mutex_);
  asked_at_ = os::Clock::now();
}

bool StoredLog::await(Offset end) {
  std::unique_lock lock(mutex_);
  const auto is_done = [&] { return end_ >= end || state_.end == LogFile::End::failed; };
  const auto latest = os::from_now(time_to_write);
  const auto due = [&] { return std::min(latest, asked_at_ + time_to_write); };
  while (!is_done() && os::Clock::now() < due()) progressed_.wait_until(lock, due());
  return is_done();
}

}  // namespace paddock::work
