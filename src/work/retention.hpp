#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "work/work.hpp"

namespace paddock::work {

/// Decides which finished entries are cleared, so that what is kept of them stays bounded.
class Retention {
 public:
  struct Limits {
    std::size_t per_owner = 0;
    std::size_t per_runtime = 0;
    std::size_t output_bytes = 0;
    /// Past the runtime's limits, archived owners' go first. Past any, those that have been read go before
    /// the rest.
    bool ranks = false;
  };

  explicit Retention(Limits limits) : limits_(limits) {}

  /// Answers with those that must go for it: the oldest of the least wanted. It stays itself, since its owner
  /// has yet to hear of it.
  std::vector<const Work*> add(const Work& work);
  void on_archive(const std::string& owner);

 private:
  struct Kept {
    const Work* work = nullptr;
    std::size_t bytes = 0;  ///< When last counted. Reads can only have lowered it.
    bool archived = false;
  };
  using Position = std::list<Kept>::iterator;

  const Work* remove(Position position);
  [[nodiscard]] bool is_read(const Kept& kept) const { return limits_.ranks && kept.work->log.fully_read(); }
  bool is_over_limits();

  Limits limits_;
  std::list<Kept> kept_;  ///< In the order in which they finished.
  std::map<std::string, std::vector<Position>> by_owner_;
  std::size_t bytes_ = 0;
};

}  // namespace paddock::work
