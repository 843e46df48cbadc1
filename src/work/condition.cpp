#include "work/condition.hpp"

#include <utility>

namespace paddock::work {
namespace {

class Test final : public Condition {
 public:
  explicit Test(std::function<std::optional<WaitEnd>()> test) : test_(std::move(test)) {}
  void listen_to(Notifier& source) {
    subscriptions_.push_back(source.subscribe([this] { changed.notify(); }));
  }
  std::optional<WaitEnd> check() override { return test_(); }

 private:
  std::function<std::optional<WaitEnd>()> test_;
  std::vector<Notifier::Subscription> subscriptions_;
};

class Elapsed final : public Condition {
 public:
  Elapsed(os::Loop& loop, Duration duration) : timer_(loop) {
    if (duration > Duration(0)) timer_.start(duration, [this] { changed.notify(); });
  }
  std::optional<WaitEnd> check() override {
    return timer_.running() ? std::nullopt : std::optional(WaitEnd::elapsed);
  }

 private:
  os::Timer timer_;
};

class Silence final : public Condition {
 public:
  Silence(os::Loop& loop, Notifier& activity, Duration length, bool already)
      : timer_(loop), length_(length), subscription_(activity.subscribe([this] { restart(); })) {
    if (already) restart();
  }
  std::optional<WaitEnd> check() override {
    return began_ && !timer_.running() ? std::optional(WaitEnd::quiet) : std::nullopt;
  }

 private:
  void restart() {
    began_ = true;
    timer_.start(length_, [this] { changed.notify(); });
  }

  os::Timer timer_;
  Duration length_;
  Notifier::Subscription subscription_;
  bool began_ = false;
};

using Parts = std::vector<ConditionPtr>;

ConditionPtr combine(Parts parts, std::optional<WaitEnd> (*judge)(const Parts&)) {
  std::erase(parts, nullptr);
  auto whole = std::make_shared<Test>([parts, judge] { return judge(parts); });
  for (const auto& part : parts) whole->listen_to(part->changed);
  return whole;
}

}  // namespace

ConditionPtr when(std::initializer_list<Notifier*> sources, std::function<std::optional<WaitEnd>()> check) {
  auto condition = std::make_shared<Test>(std::move(check));
  for (Notifier* source : sources) condition->listen_to(*source);
  return condition;
}

ConditionPtr once(Notifier& source, std::function<bool()> holds) {
  return when({&source}, [holds = std::move(holds)] {
    return holds() ? std::optional(WaitEnd::finished) : std::nullopt;
  });
}

ConditionPtr elapsed(os::Loop& loop, std::optional<Duration> duration) {
  return duration ? std::make_shared<Elapsed>(loop, *duration) : nullptr;
}

ConditionPtr silence(os::Loop& loop, Notifier& activity, std::optional<Duration> length, bool already) {
  return length ? std::make_shared<Silence>(loop, activity, *length, already) : nullptr;
}

ConditionPtr any_of(Parts conditions) {
  return combine(std::move(conditions), [](const Parts& parts) -> std::optional<WaitEnd> {
    for (const auto& part : parts) {
      if (const auto why = part->check()) return why;
    }
    return std::nullopt;
  });
}

ConditionPtr all_of(Parts conditions) {
  return combine(std::move(conditions), [](const Parts& parts) -> std::optional<WaitEnd> {
    std::optional<WaitEnd> first;
    bool all_hold = true;
    // Each is asked every time, since a search must see text before it is dropped.
    for (const auto& part : parts) {
      const auto why = part->check();
      all_hold = all_hold && why;
      if (!first) first = why;
    }
    return all_hold ? std::optional(first.value_or(WaitEnd::finished)) : std::nullopt;
  });
}

void Wait::begin(ConditionPtr condition, std::function<void(WaitEnd)> on_over) {
  condition_ = std::move(condition);
  on_over_ = std::move(on_over);
  subscription_ = condition_->changed.subscribe([this] { check(); });
  check();
}

void Wait::check() {
  const auto why = condition_->check();
  if (!why) return;
  subscription_.reset();
  condition_.reset();
  std::exchange(on_over_, nullptr)(*why);
}

}  // namespace paddock::work
