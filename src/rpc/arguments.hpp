#pragma once

#include <limits>
#include <optional>
#include <paddock/error.hpp>

#include "json/json.hpp"

namespace paddock::rpc {

using json::Json;

/// Declares one argument. Both its schema and its check come from this.
struct Parameter {
  enum class Type {
    text,
    script,  ///< Text. Some clients send the commands `true` and `false` as booleans.
    choice,
    number,   ///< Refused outside its bounds.
    clamped,  ///< A number that is brought within its bounds.
    flag,
    argv,
    phrases,  ///< A string counts as a list of one.
    environment,
    object,  ///< Its method checks what is in it.
    bytes,   ///< As numbers, because they need not be whole characters of UTF-8.
  };
  std::string_view name{};
  Type type = Type::text;
  std::string_view description{};
  bool required = false;
  std::int64_t least = 0;
  std::int64_t most = (std::int64_t{1} << 53) - 1;
  std::vector<std::string_view> choices{};
};
using Parameters = std::vector<Parameter>;

Json input_schema(const Parameters& parameters);

/// A call's arguments, checked. Null counts as absent, and a number or boolean may come as a string.
class Arguments {
 public:
  /// The error names the argument at fault.
  static Result<Arguments> check(const Parameters& parameters, Json given);

  [[nodiscard]] bool has(const char* name) const { return values_.contains(name); }
  [[nodiscard]] std::string text(const char* name, const std::string& otherwise = {}) const;
  [[nodiscard]] std::optional<std::uint64_t> number(const char* name) const;
  [[nodiscard]] std::optional<Duration> milliseconds(const char* name) const;
  [[nodiscard]] bool flag(const char* name, bool otherwise) const;
  [[nodiscard]] std::vector<std::string> list(const char* name) const;
  [[nodiscard]] std::string bytes(const char* name) const;
  [[nodiscard]] Environment environment(const char* name) const;
  [[nodiscard]] Json object(const char* name) const { return values_.value(name, Json::object()); }

 private:
  Json values_ = Json::object();
};

}  // namespace paddock::rpc
