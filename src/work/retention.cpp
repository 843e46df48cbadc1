#include "work/retention.hpp"

#include <algorithm>

namespace paddock::work {

std::vector<const Work*> Retention::add(const Work& work) {
  const auto newest = kept_.insert(
      kept_.end(), {&work, work.size_in_memory(), work.lifecycle().cause() == StopCause::archive});
  bytes_ += newest->bytes;
  auto& owners = by_owner_[work.owner];
  owners.push_back(newest);

  std::vector<const Work*> cleared;
  if (owners.size() > limits_.per_owner) {
    cleared.push_back(remove(*std::ranges::max_element(owners.begin(), owners.end() - 1, {},
                                                       [&](Position one) { return is_read(*one); })));
  }
  const auto rank = [&](const Kept& kept) {
    return std::pair(limits_.ranks && kept.archived, is_read(kept));
  };
  while (kept_.size() > 1 && is_over_limits()) {
    cleared.push_back(remove(std::ranges::max_element(kept_.begin(), newest, {}, rank)));
  }
  return cleared;
}

void Retention::on_archive(const std::string& owner) {
  const auto found = by_owner_.find(owner);
  if (found == by_owner_.end()) return;
  for (const Position position : found->second) position->archived = true;
}

bool Retention::is_over_limits() {
  if (bytes_ > limits_.output_bytes) {
    bytes_ = 0;
    for (Kept& kept : kept_) bytes_ += kept.bytes = kept.work->size_in_memory();
  }
  return kept_.size() > limits_.per_runtime || bytes_ > limits_.output_bytes;
}

const Work* Retention::remove(Position position) {
  const Work* const work = position->work;
  const auto owner = by_owner_.find(work->owner);
  std::erase(owner->second, position);
  if (owner->second.empty()) by_owner_.erase(owner);
  bytes_ -= position->bytes;
  kept_.erase(position);
  return work;
}

}  // namespace paddock::work
