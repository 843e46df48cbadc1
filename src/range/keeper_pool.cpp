#include "range/keeper_pool.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "containment/site.hpp"
#include "os/host/host.hpp"
#include "text/path.hpp"

namespace paddock::range {
namespace {

constexpr std::size_t most_idle = 4;

void deliver(Keeper& keeper, std::string_view bytes) {
  keeper.reports.feed(bytes);
  while (const auto report = keeper.reports.next()) {
    // A copy, since a listener may hand the keeper on.
    if (const auto on_report = keeper.listener.on_report) on_report(*report);
  }
  if (keeper.reports.broken()) keeper.link->kill();
}

}  // namespace

KeeperPool::KeeperPool(os::Loop& loop, std::filesystem::path program, std::filesystem::path hint)
    : loop_(loop), program_(std::move(program)), hint_(std::move(hint)) {}

Result<std::filesystem::path> KeeperPool::find_program() {
  if (!program_.empty()) return program_;
  const std::string name = os::program_file("paddock-keeper");
  std::string tried;
  for (const auto& place : {os::own_program().parent_path() / name, hint_}) {
    if (!place.is_absolute()) continue;
    if (os::is_executable(place)) return program_ = place;
    tried += text::from_path(place) + ", ";
  }
  if (auto found = os::find_program(name)) return program_ = *found;
  return fail(ErrorCode::keeper_missing,
              "cannot find the program " + name + " (looked at " + tried +
                  "and in PATH): install it, or name it in RuntimeOptions::keeper");
}

std::shared_ptr<Keeper> KeeperPool::take_idle(Containment kind) {
  const auto found = std::ranges::find(idle_.rbegin(), idle_.rend(), kind,
                                       [](const auto& keeper) { return keeper->last_plan.kind; });
  if (found == idle_.rend()) return nullptr;
  auto keeper = std::move(*found);
  idle_.erase(std::next(found).base());
  return keeper;
}

Result<std::shared_ptr<Keeper>> KeeperPool::spawn(std::string token, bool with_caller) {
  const auto program = find_program();
  if (!program) return fail(program.error());
  auto keeper = std::make_shared<Keeper>();
  const std::weak_ptr weak = keeper;
  auto link = KeeperLink::spawn(loop_, *program, with_caller,
                                {.on_data = [weak](std::string_view bytes) { deliver(*weak.lock(), bytes); },
                                 .on_gone = [this, weak] { on_gone(weak.lock()); }});
  if (!link) return fail(link.error());
  keeper->link = std::move(*link);
  keeper->token = std::move(token);
  all_.emplace(keeper->link->id().pid, keeper);
  return keeper;
}

void KeeperPool::give_back(const std::shared_ptr<Keeper>& keeper, bool reusable) {
  keeper->listener = {};
  keeper->has_served = true;
  if (!reusable) return keeper->link->hang_up();
  idle_.push_back(keeper);
  if (idle_.size() > most_idle) {
    idle_.front()->link->hang_up();
    idle_.erase(idle_.begin());
  }
}

void KeeperPool::dismiss_idle() {
  for (const auto& keeper : std::exchange(idle_, {})) {
    keeper->link->hang_up();
    keeper->link->resume();
  }
}

void KeeperPool::abandon_all() {
  idle_.clear();
  all_.clear();
}

void KeeperPool::on_gone(const std::shared_ptr<Keeper>& keeper) {
  std::erase(idle_, keeper);
  const auto [first, last] = all_.equal_range(keeper->link->id().pid);
  all_.erase(std::find_if(first, last, [&](const auto& entry) { return entry.second == keeper; }));
  if (const auto listener = std::exchange(keeper->listener, {}); listener.on_lost) {
    listener.on_lost();
  } else {
    containment::clear_away(keeper->last_plan);
  }
  keeper_gone.notify();
}

}  // namespace paddock::range
