#pragma once

#include "base/failure.hpp"
#include "runtime/calls.hpp"
#include "work/outflow.hpp"

namespace paddock::detail {

/// A read of raw output. `outflow` is a part of `work`, or null if that has none.
inline std::unique_ptr<Call<Result<std::string>>> outflow_call(const work::WorkPtr& work,
                                                               work::Outflow* outflow,
                                                               std::size_t max_bytes) {
  const auto turn = std::make_shared<Result<work::WorkPtr>>(work);
  return wait_call<Result<std::string>>(
      [=]() -> work::ConditionPtr {
        if (outflow == nullptr || outflow->drops()) {
          *turn = fail(ErrorCode::refused, "this output was not opened to be read raw");
        } else if (max_bytes == 0) {
          *turn = fail(ErrorCode::invalid_argument, "a read must take at least one byte");
        } else if (!outflow->reader.expired()) {
          *turn = fail(ErrorCode::refused, "another read of this output is waiting");
        }
        if (!*turn) return nullptr;
        outflow->reader = turn;
        return outflow->readable();
      },
      [=](WaitEnd /*why*/) {
        return turn->map([&](const work::WorkPtr& /*held*/) { return outflow->take(max_bytes); });
      });
}

}  // namespace paddock::detail
