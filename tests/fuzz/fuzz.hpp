#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace paddock::fuzz {

/// Choices, made by the fuzzer's input.
class Dice : public FuzzedDataProvider {
 public:
  using FuzzedDataProvider::FuzzedDataProvider;

  std::size_t below(std::size_t limit) {
    return limit == 0 ? 0 : ConsumeIntegralInRange<std::size_t>(0, limit - 1);
  }
  bool used_up() { return remaining_bytes() == 0; }
};

inline void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "broken rule: %s\n", rule);
  std::abort();
}

inline void in_chunks(std::string_view bytes, std::size_t size, auto take) {
  for (std::size_t at = 0; at < bytes.size(); at += size) take(bytes.substr(at, size));
}

}  // namespace paddock::fuzz
