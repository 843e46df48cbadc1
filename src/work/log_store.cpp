#include "work/log_store.hpp"

#include <algorithm>
#include <limits>
#include <utility>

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
/// So that an endless flood does not wear the disk, only so many times a log's size is written whole. After
/// that, each write is of no more than the last two of these pieces, and they are that far apart.
constexpr std::uint64_t sizes_written_whole = 2;
constexpr std::size_t piece_of_flood = std::size_t{256} << 10;
constexpr Duration batch_time_when_full = std::chrono::seconds(2);

}  // namespace

LogWriter::LogWriter(LogStore& store, HoldOutput hold_output)
    : store_(store),
      hold_output_(std::move(hold_output)),
      file_(std::make_shared<StoredLog>(store.log_size_)),
      next_write_(store.loop_),
      patience_(store.loop_) {}

void LogWriter::append(std::string_view bytes) {
  if (end_ != LogFile::End::none || bytes.empty()) return;
  if (waiting_.bytes.size() > most_waiting) return end(LogFile::End::slow_disk);
  const std::uint64_t wanted = std::min<std::uint64_t>(bytes.size(), store_.log_size_ - reserved_);
  const auto granted = static_cast<std::size_t>(store_.reserve(wanted));
  reserved_ += granted;
  const std::uint64_t whole = sizes_written_whole * store_.log_size_;
  const auto taken = static_cast<std::size_t>(
      granted < wanted ? granted
                       : std::min<std::uint64_t>(bytes.size(), whole - std::min(whole, waiting_.end)));
  waiting_.end += taken;
  waiting_.bytes.append(bytes.substr(0, taken));
  if (granted == wanted) append_past_limit(bytes.substr(taken));
  write_when_due();
  if (granted < wanted) return end(LogFile::End::no_room);
  if (waiting_.bytes.size() >= hold_above) hold();
}

void LogWriter::append_past_limit(std::string_view bytes) {
  auto& [older, newer] = waiting_.newest;
  waiting_.end += bytes.size();
  const std::size_t most = std::min(file_->newest_part(), piece_of_flood);
  while (!bytes.empty()) {
    if (newer.size() == most) {
      older.swap(newer);
      newer.clear();
    }
    const std::string_view piece = bytes.substr(0, most - newer.size());
    newer += piece;
    bytes.remove_prefix(piece.size());
  }
}

void LogWriter::write_when_due() {
  if (writing_ || removed_) return;
  if (finished_ || waiting_.at < awaited_ || waiting_.bytes.size() >= batch_size) return write_now();
  if (!next_write_.running())
    next_write_.start(
        waiting_.at < sizes_written_whole * store_.log_size_ ? batch_time : batch_time_when_full,
        [this] { write_now(); });
}

void LogWriter::write_now() {
  next_write_.cancel();
  if (waiting_.empty()) {
    in_hand_ = std::make_shared<Batch>();
    std::exchange(waiting_, {.at = waiting_.end, .end = waiting_.end});
    return;
  }
  writing_ = true;
  file_->expect_write();
  store_.worker_.post([weak = weak_from_this(), file = file_, batch = in_hand_,
                       folder = store_.folder_](os::Worker::Gate& gate) {
    auto& [older, newer] = batch->newest;
    for (std::string* const part : {&batch->bytes, &older, &newer}) part->clear();
    gate.enter(weak, [&](LogWriter& writer) {
      batch->at = batch->end = writer.waiting_.end;
      std::swap(*batch, writer.waiting_);
      writer.release();
    });
    file->write(*folder, batch->at, batch->bytes);
    file->write(*folder, batch->end - batch->newest_size(), older);
    file->write(*folder, batch->end - newer.size(), newer);
    gate.enter(weak, [](LogWriter& writer) { writer.on_written(); });
  });
}

void LogWriter::on_written() {
  writing_ = false;
  if (file_->state().end == LogFile::End::failed) {
    waiting_ = {.at = waiting_.end, .end = waiting_.end};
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
  std::exchange(waiting_, {});
  store_.room_ += reserved_;
  store_.writers_.remove(self);
  store_.worker_.post([file = file_](os::Worker::Gate& /*gate*/) {
    std::error_code ignored;
    std::filesystem::remove(file->state().path, ignored);
  });
}

void LogWriter::hasten() {
  awaited_ = waiting_.end;
  if (!waiting_.empty()) write_when_due();
}

Draft<LogFile> LogWriter::describe() {
  if (removed_) return LogFile{.end = LogFile::End::no_room};
  hasten();
  Draft<LogFile> draft;
  draft.surveys.emplace_back([file = file_, accepted = waiting_.end, why = end_](LogFile& log) {
    const bool is_done = file->await(accepted);
    log = file->state();
    if (log.end == LogFile::End::failed) return;
    log.end = is_done || why == LogFile::End::slow_disk ? why : LogFile::End::behind;
    if (log.end == LogFile::End::none && log.gap) log.end = LogFile::End::size_limit;
  });
  return draft;
}

std::function<output::Piece(output::Offset, std::size_t)> LogWriter::reader() {
  if (removed_) return nullptr;
  hasten();
  // A read would wait behind a write that hangs.
  return [file = file_, accepted = waiting_.end](output::Offset offset, std::size_t most) {
    return file->await(accepted) ? file->read(offset, most) : output::Piece();
  };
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
