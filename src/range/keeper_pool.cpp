#include "range/keeper_pool.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "containment/range_view.hpp"
#include "os/host/host.hpp"
#include "os/host/loaded.hpp"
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

class KeeperPool::Program {
 public:
  Program(std::filesystem::path chosen, std::filesystem::path hint) : hint_(std::move(hint)) {
    if (!chosen.empty()) pinned_.emplace(std::move(chosen));
  }

  Result<os::PinnedProgram*> find() {
    if (pinned_) return &*pinned_;
    const std::string name = os::program_file("paddock-keeper");
    std::string tried;
    for (const auto& file : {os::own_program().parent_path() / name, hint_}) {
      if (!file.is_absolute()) continue;
      if (os::is_executable(file)) return &pinned_.emplace(file);
      tried += text::from_path(file) + ", ";
    }
    if (auto found = os::find_program(name)) return &pinned_.emplace(*found);
    return fail(ErrorCode::keeper_missing,
                "cannot find the program " + name + " (looked at " + tried +
                    "and in PATH): install it there. A library user can name it in RuntimeOptions::keeper");
  }

 private:
  std::filesystem::path hint_;
  std::optional<os::PinnedProgram> pinned_;
};

KeeperPool::KeeperPool(os::Loop& loop, os::Worker& spawner, std::filesystem::path program,
                       std::filesystem::path hint)
    : loop_(loop),
      spawner_(spawner),
      program_(std::make_shared<Program>(std::move(program), std::move(hint))) {}

// If it is not there, a start will look again, and tell of the failure.
void KeeperPool::pin_program() { std::ignore = program_->find(); }

std::shared_ptr<Keeper> KeeperPool::take_idle(Containment kind) {
  const auto found = std::ranges::find(idle_.rbegin(), idle_.rend(), kind,
                                       [](const auto& keeper) { return keeper->last_plan.kind; });
  if (found == idle_.rend()) return nullptr;
  auto keeper = std::move(*found);
  idle_.erase(std::next(found).base());
  return keeper;
}

void KeeperPool::spawn(bool with_caller, std::weak_ptr<void> requester,
                       std::function<void(Result<std::shared_ptr<Keeper>>)> done) {
  spawner_.post([this, with_caller, program = program_, environment = os::keepers_environment(),
                 requester = std::move(requester), done = std::move(done)](os::Worker::Gate& gate) {
    if (requester.expired()) return;
    const auto started = program->find().and_then(
        [&](os::PinnedProgram* found) { return NewKeeper::spawn(*found, environment, with_caller); });
    gate.enter([&] {
      if (const auto held = requester.lock()) done(started ? add(**started) : fail(started.error()));
    });
  });
}

Result<std::shared_ptr<Keeper>> KeeperPool::add(NewKeeper& started) {
  auto keeper = std::make_shared<Keeper>();
  const std::weak_ptr weak = keeper;
  auto link = KeeperLink::attach(loop_, started,
                                 {.on_data = [weak](std::string_view bytes) { deliver(*weak.lock(), bytes); },
                                  .on_gone = [this, weak] { on_gone(weak.lock()); }});
  if (!link) return fail(link.error());
  keeper->link = std::move(*link);
  keeper->token = os::random_token();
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

void KeeperPool::let_go(const std::shared_ptr<Keeper>& keeper) {
  keeper->listener = {};
  keeper->is_kept = true;
}

bool KeeperPool::empty() const {
  return std::ranges::all_of(all_, [](const auto& entry) { return entry.second->is_kept; });
}

void KeeperPool::dismiss_idle() {
  for (const auto& keeper : std::exchange(idle_, {})) {
    keeper->link->hang_up();
    keeper->link->resume();
  }
}

void KeeperPool::abandon_all() {
  std::vector<os::ProcessId> unreaped;
  unreaped.reserve(all_.size());
  for (const auto& [pid, keeper] : all_) unreaped.push_back(keeper->link->id());
  idle_.clear();
  all_.clear();
  reap_later(unreaped);
}

void KeeperPool::on_gone(const std::shared_ptr<Keeper>& keeper) {
  std::erase(idle_, keeper);
  const auto [first, last] = all_.equal_range(keeper->link->id().pid);
  all_.erase(std::find_if(first, last, [&](const auto& entry) { return entry.second == keeper; }));
  if (const auto listener = std::exchange(keeper->listener, {}); listener.on_lost) {
    listener.on_lost();
  } else {
    os::when_unlocked([plan = keeper->last_plan] { containment::remove_boundary(plan); });
  }
  keeper_gone.notify();
}

}  // namespace paddock::range
