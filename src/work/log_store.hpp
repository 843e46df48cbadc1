#pragma once

// Log files. All of this needs the loop's lock, and none of it touches the disk: a worker does.

#include <list>
#include <memory>
#include <paddock/job.hpp>

#include "base/draft.hpp"
#include "os/loop/worker.hpp"
#include "work/log_folder.hpp"

namespace paddock::work {

class LogStore;

/// Copies one job's output to its file, for as long as there is room and the disk keeps up.
///
/// A burst can outrun a healthy disk for a moment, so the output is held back then. That is bounded: past it,
/// the log ends and the job goes on.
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

 private:
  friend class LogStore;
  struct File;

  void write_when_due();
  void write_now();
  void on_written();
  void end(LogFile::End why);
  void hold();
  void release();

  LogStore& store_;
  HoldOutput hold_output_;
  std::shared_ptr<File> file_;
  std::string waiting_;
  std::uint64_t accepted_ = 0;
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
