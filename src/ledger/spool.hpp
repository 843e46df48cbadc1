#pragma once

// A spool is the newest output of what a `paddock-shell` has left running, in a file beside the record. It
// has one writer, which never waits for a reader. The file is a `SpoolExtent`, and then a ring.

#include <cstdint>
#include <filesystem>
#include <string>

#include "os/process/process.hpp"

namespace paddock::ledger {

std::filesystem::path spool_path(const std::filesystem::path& folder, const os::ProcessId& writer);

/// In bytes since the start of the output.
struct SpoolExtent {
  std::uint64_t intact_from = 0;  ///< The end of the last write that found the folder full.
  std::uint64_t end = 0;
  bool operator==(const SpoolExtent&) const = default;
};

class SpoolWriter {
 public:
  /// If the file cannot be made, the output is discarded.
  SpoolWriter();
  SpoolWriter(const SpoolWriter&) = delete;
  SpoolWriter& operator=(const SpoolWriter&) = delete;
  /// Removes the file. Those who have it open can read the rest.
  ~SpoolWriter();

  void append(std::string_view bytes);

 private:
  void publish() const;

  std::filesystem::path path_;
  os::Handle file_;  ///< Locked, which shows that more may come.
  SpoolExtent extent_;
};

class SpoolReader {
 public:
  struct Piece {
    std::uint64_t dropped_bytes = 0;  ///< Overwritten, or never written, since the last read.
    std::string bytes{};
  };

  /// If there is no such file, it reads as one that has ended empty.
  explicit SpoolReader(const std::filesystem::path& path);

  /// If this is true, one more `read` gets all.
  [[nodiscard]] bool has_ended() const;
  Piece read();
  void close() { file_.close(); }

 private:
  [[nodiscard]] SpoolExtent extent() const;

  os::Handle file_;
  std::uint64_t next_ = 0;
};

}  // namespace paddock::ledger
