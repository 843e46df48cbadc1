#pragma once

// All the work of this user's hosts, and the ways in which a person names a piece of it.

#include "cli/commands.hpp"
#include "control/client.hpp"

namespace paddock::cli {

struct Survey {
  enum class Depth { none, rows, with_processes };
  explicit Survey(Depth depth);

  /// Of every kind, and what was spared too.
  [[nodiscard]] std::vector<json::Json> rows() const;
  /// The one row in progress that has this label, or that listens on this `:PORT`.
  [[nodiscard]] Result<json::Json> row_called(const Target& target) const;

  json::Json all{
      {"jobs", json::Json::array()}, {"commands", json::Json::array()}, {"terminals", json::Json::array()}};
  std::vector<Error> failures;
};

/// Adds up `memory_bytes` and `cpu_ms` of the row's `processes`, and counts shared memory once.
void add_up_processes(json::Json& row);

/// The way to what the target names, which gets its id.
Result<control::Client> find_work(Target& target, control::Wanted wanted);
/// The new way to a job that its server has just handed over.
Result<control::Client> follow_into_keeping(const std::string& id);

}  // namespace paddock::cli
