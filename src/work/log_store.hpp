#pragma once

// Log files. All of this needs the loop's lock, and none of it touches the disk: a worker does.

#include <array>
#include <list>
#include <memory>
#include <paddock/job.hpp>

#include "base/draft.hpp"
#include "os/loop/worker.hpp"
#include "work/stored_log.hpp"

namespace paddock::work {

class LogStore;

/// Copies one job's output to its file, for as long as there is room and the disk keeps up.
///
/// A burst can outrun a healthy disk for a moment, so the output is held back then. That is bounded: past it,
/// the log ends and the job goes on. A full log holds nothing back, and takes only the newest output.
class LogWriter : public std::enable_shared_from_this<LogWriter> {
 public:
  /// Stops, or resumes, the reading of the job's output.
  using HoldOutput = std::function<void(bool)>;

  LogWriter(LogStore& store, HoldOutput hold_output);

  void append(std::string_view bytes);
  /// The job has settled.
  void finish();
  /// Deletes the file.
  void remove();
  /// It gives the disk a moment to take what has been appended, so that the file is good for a search.
  [[nodiscard]] Draft<LogFile> describe();
  /// For `Backlog::on_disk`. It gives the disk the same moment.
  [[nodiscard]] std::function<output::Piece(output::Offset, std::size_t)> reader();

 private:
  friend class LogStore;
  /// Output on its way to the file.
  struct Batch {
    output::Offset at = 0;
    std::string bytes{};  ///< What is written whole.
    /// Past it. When the second is full it becomes the first, and what that held is never written.
    std::array<std::string, 2> newest{};
    output::Offset end = 0;

    [[nodiscard]] std::size_t newest_size() const { return newest[0].size() + newest[1].size(); }
    [[nodiscard]] bool empty() const { return bytes.empty() && newest_size() == 0; }
  };

  void append_past_limit(std::string_view bytes);
  /// Has all that is accepted written now.
  void hasten();
  void write_when_due();
  void write_now();
  void on_written();
  void end(LogFile::End why);
  void hold();
  void release();

  LogStore& store_;
  HoldOutput hold_output_;
  std::shared_ptr<StoredLog> file_;
  Batch waiting_;
  /// The worker's during a write. The two take turns, since fresh memory would cost more than the write.
  std::shared_ptr<Batch> in_hand_ = std::make_shared<Batch>();
  std::uint64_t reserved_ = 0;  ///< Of the store's room.
  LogFile::End end_ = LogFile::End::none;
  std::uint64_t awaited_ = 0;  ///< An answer waits for this much to be written.
  bool writing_ = false;
  bool finished_ = false;
  bool removed_ = false;
  os::Timer next_write_;
  os::Timer patience_;
  std::optional<os::Clock::time_point> held_since_;
  os::Clock::duration held_so_far_{};
};

/// All the log files of one runtime, and the limits on them.
class LogStore {
 public:
  /// With a size of 0 there are none. Otherwise it also removes what dead runtimes have left.
  LogStore(os::Loop& loop, const std::filesystem::path& state_folder, std::uint64_t log_size);

  /// Null if logs are off, or have been removed.
  std::shared_ptr<LogWriter> open(LogWriter::HoldOutput hold_output);
  void remove_all();
  /// Gives that until then. Call it without the lock.
  void close(os::Clock::time_point give_up_at) {
    worker_.close(give_up_at);
    sweeper_.close(give_up_at);
  }

 private:
  friend class LogWriter;
  /// How many of these bytes there is room for, once finished jobs' logs have given way.
  std::uint64_t reserve(std::uint64_t bytes);

  os::Loop& loop_;
  std::uint64_t log_size_;
  std::uint64_t room_;
  std::shared_ptr<LogFolder> folder_;
  std::list<std::shared_ptr<LogWriter>> writers_;  ///< Oldest first.
  os::Worker worker_;
  os::Worker sweeper_;  ///< Deleting large files is slow, and the first log must not wait for that.
};

}  // namespace paddock::work
