#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace paddock {

/// An answer in two halves. It is made under the lock, from the runtime's state, and called once without the
/// lock, to add what is slow to look up, such as a list of processes.
template <class T>
using Deferred = std::function<T()>;

/// An answer that needs nothing added.
template <class T>
Deferred<T> already(T value) {
  return [value = std::move(value)]() mutable { return std::move(value); };
}

template <class T>
std::vector<T> complete_all(const std::vector<Deferred<T>>& answers) {
  std::vector<T> completed;
  completed.reserve(answers.size());
  for (const auto& answer : answers) completed.push_back(answer());
  return completed;
}

/// Copies share the first answer. They are for one thread.
template <class T>
Deferred<T> asked_once(Deferred<T> ask) {
  return [ask = std::move(ask), answer = std::make_shared<std::optional<T>>()] {
    if (!*answer) *answer = ask();
    return **answer;
  };
}

}  // namespace paddock
