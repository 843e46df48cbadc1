#pragma once

#include <functional>
#include <paddock/error.hpp>
#include <utility>
#include <vector>

namespace paddock {

/// An answer as the runtime's state gives it, which takes no I/O. Its surveys add what is slow to look up,
/// such as a range's processes. They run without the lock, and hold only copies.
template <class T>
struct Draft {
  Draft(T known = T())
      : value(std::move(known)) {}  // NOLINT(google-explicit-constructor): most need no survey.

  /// Puts `part`, with its surveys, in the place that `locate` finds in a value.
  template <class Part, class Locate>
  void include(Draft<Part> part, Locate locate) {
    locate(value) = std::move(part.value);
    for (auto& survey : part.surveys)
      surveys.push_back([survey = std::move(survey), locate](T& whole) { survey(locate(whole)); });
  }
  /// For a step that is quick, but needs what the surveys so far will find.
  void then(std::function<void(T&)> step) {
    if (surveys.empty()) return step(value);
    surveys.push_back(std::move(step));
  }
  T complete() {
    for (const auto& survey : std::exchange(surveys, {})) survey(value);
    return std::move(value);
  }

  T value;
  std::vector<std::function<void(T&)>> surveys{};
  /// Answers that have the same subject reach the caller in the order in which they were made.
  const void* subject = nullptr;
};

template <class T>
Draft<Result<T>> succeeded(Draft<T> draft) {
  Draft<Result<T>> result{Result<T>(std::move(draft.value))};
  for (auto& survey : draft.surveys)
    result.surveys.push_back([survey = std::move(survey)](Result<T>& whole) { survey(*whole); });
  result.subject = draft.subject;
  return result;
}

template <class T>
Draft<std::vector<T>> gathered(std::vector<Draft<T>> parts) {
  Draft<std::vector<T>> whole{std::vector<T>(parts.size())};
  for (std::size_t at = 0; at < parts.size(); ++at)
    whole.include(std::move(parts[at]), [at](std::vector<T>& all) -> T& { return all[at]; });
  return whole;
}

}  // namespace paddock
