#include "range/ranges.hpp"

#include <algorithm>

#include "os/host/host.hpp"
#include "os/system/error.hpp"

namespace paddock::range {
namespace {

/// Leaves the host enough descriptors to look at the ranges that it has, and to stop them.
std::uint64_t most_live_ranges() {
  constexpr std::uint64_t reserve = 32;
  constexpr std::uint64_t for_each_range = 6;
  const std::uint64_t limit = os::descriptor_limit();
  return std::clamp<std::uint64_t>((limit - std::min(limit, reserve)) / for_each_range, 1, 2048);
}

}  // namespace

Ranges::Ranges(Context& context) : context_(context) {
  context.is_claimed = [this](const os::ProcessEntry& orphan) {
    return std::ranges::any_of(live_, [&](const auto& entry) { return entry.first->claims(orphan); });
  };
  keeper_gone_ = context.keepers.keeper_gone.subscribe([this] {
    if (context_.adopts_orphans) containment::orphans::reap(context_.is_keeper());
    shrunk.notify();
  });
}

Result<std::shared_ptr<LiveRange>> Ranges::start(Result<Request> request, LiveRange::Handlers handlers) {
  if (closed_) return fail(ErrorCode::shut_down, "the runtime has shut down");
  if (const auto limit = most_live_ranges(); live_.size() >= limit) {
    return fail(ErrorCode::limit_reached, "too many live ranges (limit: " + std::to_string(limit) +
                                              (limit < 2048 ? ", by the descriptor limit" : "") +
                                              "): stop a job or close a terminal first");
  }
  if (!request) return fail(request.error());
  auto range = std::make_shared<LiveRange>(context_, std::move(handlers));
  try {
    range->launch(std::move(*request));
  } catch (const std::system_error& error) {
    return os::cannot("start the command", error.code());
  }
  if (range->start_error()) return fail(*range->start_error());
  live_.emplace(range, range->changed.subscribe([this, weak = std::weak_ptr(range)] {
    const auto changed = weak.lock();
    if (!changed->finished()) return;
    live_.erase(changed);
    shrunk.notify();
  }));
  return range;
}

std::vector<std::shared_ptr<LiveRange>> Ranges::snapshot() const {
  std::vector<std::shared_ptr<LiveRange>> ranges;
  ranges.reserve(live_.size());
  for (const auto& entry : live_) ranges.push_back(entry.first);
  return ranges;
}

void Ranges::close(Duration grace) {
  closed_ = true;
  context_.reuse_keepers = false;
  for (const auto& range : snapshot()) range->stop("stopped", std::min(grace, context_.grace));
  context_.keepers.dismiss_idle();
}

void Ranges::abandon_all() {
  for (const auto& range : snapshot()) range->abandon();
  context_.keepers.abandon_all();
}

}  // namespace paddock::range
