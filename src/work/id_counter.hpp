#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "os/loop/worker.hpp"

namespace paddock::work {

/// Hands out `<prefix>-<n>`, so that an id from before a restart, or from another server, never names new
/// work.
///
/// The file `last-<prefix>` holds the last number in decimal, and a line end. An empty one means none yet.
/// Where it cannot be kept or understood, numbering goes on from a random large number. Other programs can
/// lock the file, and its mount can hang, so only a worker touches it.
class IdCounter {
 public:
  /// An empty folder means the user's own.
  IdCounter(os::Loop& loop, std::filesystem::path folder);

  /// Answers within a second, in the order of the requests, under the lock. That may be before it returns.
  void next(const std::string& prefix, std::function<void(std::string)> done);
  /// For a program that has one id to draw, and can wait for the files itself.
  static std::string next_now(const std::string& prefix);
  /// The loop is about to stop. Answers all requests now, and later ones at once.
  void shut_down() {
    closed_ = true;
    do_without_files();
  }
  /// Call it without the lock.
  void close(os::Clock::time_point give_up_at) { worker_.close(give_up_at); }

 private:
  class Files;
  struct Request {
    std::string prefix;
    std::function<void(std::string)> done;
  };

  void draw();
  void do_without_files();
  void answer_first(std::uint64_t number);

  std::shared_ptr<Files> files_;  ///< The worker's alone.
  os::Worker worker_;
  std::deque<Request> requests_;
  os::Timer overdue_;
  /// The last number that was given out in memory, while the worker is stuck or closed. Otherwise 0.
  std::uint64_t in_memory_ = 0;
  bool drawing_ = false;
  bool closed_ = false;
};

}  // namespace paddock::work
