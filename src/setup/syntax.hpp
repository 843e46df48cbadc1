#pragma once

// Reads JSON, with or without comments, into a tree that knows where each part is in the text.

#include <nlohmann/json.hpp>
#include <optional>
#include <paddock/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::setup {

/// Order matters in some settings, and to whoever reads them.
using Json = nlohmann::ordered_json;

/// What a host accepts beyond strict JSON. A byte order mark is always let through.
enum class Dialect { strict, comments, comments_and_trailing_commas };

struct Node {
  enum class Kind { scalar, array, object };

  Kind kind = Kind::scalar;
  std::string key{};      ///< In an array, the index.
  std::size_t start = 0;  ///< Of the key if it is written, or else of the value.
  std::size_t begin = 0;  ///< Of the value.
  std::size_t end = 0;
  std::optional<std::size_t> comma{};  ///< The one that follows.
  std::vector<Node> children{};
};

/// The error gives the line.
Result<Node> parse_tree(std::string_view source, Dialect dialect);
Json value_of(const Node& node, std::string_view source);

}  // namespace paddock::setup
