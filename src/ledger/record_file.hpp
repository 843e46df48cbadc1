#pragma once

#include "ledger/record.hpp"

namespace paddock::ledger {

/// One open record.
class RecordFile {
 public:
  /// For the keeper, which holds the lock for as long as this lives. Nothing if no record can be kept. The
  /// range runs all the same.
  static std::optional<RecordFile> create(const wire::Held& held);
  /// Nothing if it has gone, or if its keeper has yet to write the first note.
  static std::optional<RecordFile> open(const std::string& path);

  void add(const wire::Note& note);
  /// Also wakes the keeper.
  void ask_for_stop(const wire::Stopping& request);
  /// With all that has been added so far, by anyone.
  const Record& read();
  /// False while the keeper lives, or another program sweeps.
  bool try_lock();
  void remove();
  /// `read` then adds nothing.
  void close() { file_.close(); }

 private:
  RecordFile(std::string path, os::Handle file) : record_{.path = std::move(path)}, file_(std::move(file)) {}

  Record record_;
  os::Handle file_;
  wire::Decoder<wire::Note> notes_;
  std::size_t bytes_read_ = 0;
};

std::vector<std::string> record_paths();

}  // namespace paddock::ledger
