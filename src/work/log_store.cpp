#include "work/log_store.hpp"

#include <algorithm>
#include <condition_variable>
#include <limits>
#include <mutex>
#include <utility>

#include "os/file/file.hpp"
#include "os/system/error.hpp"

namespace paddock::work {
namespace {

constexpr std::uint64_t logs_in_store = 8;
/// Output gathers until there is this much, or for this long, since each write wakes a thread.
constexpr std::size_t batch_size = std::size_t{512} << 10;
constexpr Duration batch_time{50};
/// Output is held back while this much waits for the disk.
constexpr std::size_t hold_above = std::size_t{1} << 20;
/// For output that cannot be held back, such as that of the host's own work.
constexpr std::size_t most_waiting = std::size_t{8} << 20;
constexpr Duration longest_hold{500};
constexpr Duration all_holds = std::chrono::seconds(2);
/// How long after a write was asked for an answer will wait for it. So a disk that hangs delays one answer.
constexpr Duration time_to_write{500};

}  // namespace

/// What the worker shares with those who wait for it.
struct LogWriter::File {
  // The worker's during a write. It takes turns with the writer's buffer, since fresh memory for each write
  // would cost more than the write.
  std::string batch;

  std::mutex mutex;  ///< For all below. It is never held while the disk is used.
  std::condition_variable progressed;
  LogFile state;
  os::Clock::time_point asked_at;

  LogFile snapshot() {
    const std::lock_guard lock(mutex);
    return state;
  }

  void write(LogFolder& folder, std::string_view bytes) {
    LogFile next = snapshot();
    if (next.end == LogFile::End::failed) return;
    // Opened for each write, or thousands of jobs' logs would take the descriptors that stopping them needs.
    const auto file = next.path.empty() ? create(folder, next.path) : reopen(next.path);
    const auto written = file.and_then([&](const os::Handle& handle) -> Result<void> {
      if (os::write_all(handle.native(), bytes)) return {};
      return os::cannot("write it");
    });
    next.bytes += bytes.size();
    if (!written) {
      std::error_code unknown;
      const auto size = std::filesystem::file_size(next.path, unknown);
      next = {next.path, unknown ? 0 : size, LogFile::End::failed, written.error().message};
    }
    const std::lock_guard lock(mutex);
    state = std::move(next);
    progressed.notify_all();
  }

  static Result<os::Handle> reopen(const std::filesystem::path& path) {
    if (os::Handle handle = os::open_to_append(path)) return handle;
    return os::cannot("write it");
  }

  static Result<os::Handle> create(LogFolder& folder, std::filesystem::path& path) {
    const auto name = folder.next_path();
    if (!name) return fail(name.error());
    os::Handle handle = os::create_file(*name);
    if (!handle) return os::cannot("make it");
    path = *name;
    using std::filesystem::perms;
    std::error_code ignored;  // Its folder is private in any case.
    std::filesystem::permissions(path, perms::owner_read | perms::owner_write, ignored);
    return handle;
  }
};

LogWriter::LogWriter(LogStore& store, HoldOutput hold_output)
    : store_(store),
      hold_output_(std::move(hold_output)),
      file_(std::make_shared<File>()),
      next_write_(store.loop_),
      patience_(store.loop_) {}

void LogWriter::append(std::string_view bytes) {
  if (end_ != LogFile::End::none || bytes.empty()) return;
  if (waiting_.size() > most_waiting) return end(LogFile::End::slow_disk);
  const std::uint64_t wanted = std::min<std::uint64_t>(bytes.size(), store_.log_size_ - accepted_);
  const std::uint64_t granted = store_.reserve(wanted);
  accepted_ += granted;
  waiting_.append(bytes.substr(0, static_cast<std::size_t>(granted)));
  write_when_due();
  if (granted < bytes.size()) return end(granted < wanted ? LogFile::End::no_room : LogFile::End::size_limit);
  if (waiting_.size() >= hold_above) hold();
}

void LogWriter::write_when_due() {
  if (writing_ || removed_) return;
  const bool is_awaited = accepted_ - waiting_.size() < awaited_;
  if (finished_ || is_awaited || waiting_.size() >= batch_size) return write_now();
  if (!next_write_.running()) next_write_.start(batch_time, [this] { write_now(); });
}

void LogWriter::write_now() {
  next_write_.cancel();
  if (waiting_.empty()) {
    std::string().swap(waiting_);
    std::string().swap(file_->batch);
    return;
  }
  writing_ = true;
  {
    const std::lock_guard lock(file_->mutex);
    file_->asked_at = os::Clock::now();
  }
  store_.worker_.post(
      [weak = weak_from_this(), file = file_, folder = store_.folder_](os::Worker::Gate& gate) {
        std::string& batch = file->batch;
        batch.clear();
        gate.enter(weak, [&](LogWriter& writer) {
          batch.swap(writer.waiting_);
          writer.release();
        });
        if (!batch.empty()) file->write(*folder, batch);
        gate.enter(weak, [](LogWriter& writer) { writer.on_written(); });
      });
}

void LogWriter::on_written() {
  writing_ = false;
  if (file_->snapshot().end == LogFile::End::failed) {
    waiting_.clear();
    end(LogFile::End::failed);
  }
  write_when_due();
}

void LogWriter::end(LogFile::End why) {
  if (end_ == LogFile::End::none) end_ = why;
  release();
}

void LogWriter::hold() {
  if (held_since_ || !hold_output_) return;
  held_since_ = os::Clock::now();
  const Duration left = all_holds - std::chrono::duration_cast<Duration>(held_so_far_);
  patience_.start(std::clamp(left, Duration(0), longest_hold), [this] { end(LogFile::End::slow_disk); });
  hold_output_(true);
}

void LogWriter::release() {
  if (!held_since_) return;
  held_so_far_ += os::Clock::now() - *std::exchange(held_since_, std::nullopt);
  patience_.cancel();
  hold_output_(false);
}

void LogWriter::finish() {
  release();
  hold_output_ = nullptr;
  if (!std::exchange(finished_, true)) write_when_due();
}

void LogWriter::remove() {
  if (std::exchange(removed_, true)) return;
  const auto self = shared_from_this();
  end(LogFile::End::no_room);
  next_write_.cancel();
  std::string().swap(waiting_);
  store_.room_ += accepted_;
  store_.writers_.remove(self);
  store_.worker_.post([file = file_](os::Worker::Gate& /*gate*/) {
    std::error_code ignored;
    std::filesystem::remove(file->snapshot().path, ignored);
  });
}

Draft<LogFile> LogWriter::describe() {
  if (removed_) return LogFile{.end = LogFile::End::no_room};
  awaited_ = accepted_;
  if (!waiting_.empty()) write_when_due();
  Draft<LogFile> draft;
  draft.surveys.emplace_back([file = file_, accepted = accepted_, why = end_](LogFile& log) {
    std::unique_lock lock(file->mutex);
    const auto is_done = [&] {
      return file->state.bytes >= accepted || file->state.end == LogFile::End::failed;
    };
    const auto latest = os::from_now(time_to_write);
    const auto due = [&] { return std::min(latest, file->asked_at + time_to_write); };
    while (!is_done() && os::Clock::now() < due()) file->progressed.wait_until(lock, due());
    log = file->state;
    if (log.end != LogFile::End::failed)
      log.end = is_done() || why == LogFile::End::slow_disk ? why : LogFile::End::behind;
  });
  return draft;
}

LogStore::LogStore(os::Loop& loop, const std::filesystem::path& state_folder, std::uint64_t log_size)
    : loop_(loop),
      log_size_(std::min(log_size, std::numeric_limits<std::uint64_t>::max() / logs_in_store)),
      room_(log_size_ * logs_in_store),
      worker_(loop),
      sweeper_(loop) {
  if (log_size_ == 0) return;
  folder_ = std::make_shared<LogFolder>(state_folder);
  sweeper_.post([folder = folder_](os::Worker::Gate& /*gate*/) { folder->sweep(); });
}

std::shared_ptr<LogWriter> LogStore::open(LogWriter::HoldOutput hold_output) {
  return folder_ ? writers_.emplace_back(std::make_shared<LogWriter>(*this, std::move(hold_output)))
                 : nullptr;
}

std::uint64_t LogStore::reserve(std::uint64_t bytes) {
  while (room_ < bytes) {
    const auto oldest = std::ranges::find_if(writers_, [](const auto& writer) { return writer->finished_; });
    if (oldest == writers_.end()) break;
    (*oldest)->remove();
  }
  const std::uint64_t granted = std::min(bytes, room_);
  room_ -= granted;
  return granted;
}

void LogStore::remove_all() {
  while (!writers_.empty()) writers_.front()->remove();
  if (!folder_) return;
  worker_.post([folder = std::exchange(folder_, nullptr)](os::Worker::Gate& /*gate*/) { folder->remove(); });
}

}  // namespace paddock::work
