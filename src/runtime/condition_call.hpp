#pragma once

#include <optional>

#include "base/call.hpp"
#include "base/notifier.hpp"
#include "os/loop/loop.hpp"

namespace paddock::detail {

/// Waits until something holds of a range, a job or a terminal, and then looks at it.
template <class Subject, class T>
class ConditionCall final : public Call<T> {
 public:
  ConditionCall(os::Loop& loop, std::shared_ptr<Subject> subject, std::optional<Duration> timeout,
                std::function<bool(Subject&)> holds, std::function<T(Subject&)> look)
      : subject_(std::move(subject)),
        timeout_(timeout),
        holds_(std::move(holds)),
        look_(std::move(look)),
        timer_(loop) {}

  T take() override { return look_(*subject_); }

 private:
  void start() override {
    if (holds_(*subject_)) return this->ready();
    if (timeout_) timer_.start(*timeout_, [this] { this->ready(); });
    subscription_ = subject_->changed.subscribe([this] {
      if (holds_(*subject_)) this->ready();
    });
  }

  std::shared_ptr<Subject> subject_;
  std::optional<Duration> timeout_;
  std::function<bool(Subject&)> holds_;
  std::function<T(Subject&)> look_;
  os::Timer timer_;
  Notifier::Subscription subscription_;
};

template <class Subject, class Holds, class Look, class T = std::invoke_result_t<Look, Subject&>>
std::unique_ptr<Call<T>> when(os::Loop& loop, std::shared_ptr<Subject> subject,
                              std::optional<Duration> timeout, Holds holds, Look look) {
  return std::make_unique<ConditionCall<Subject, T>>(loop, std::move(subject), timeout, std::move(holds),
                                                     std::move(look));
}

}  // namespace paddock::detail
