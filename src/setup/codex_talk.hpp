#pragma once

#include <paddock/runtime.hpp>

#include "setup/entries.hpp"

namespace paddock::setup {

/// A `codex app-server` of our own, which is asked one thing at a time. It ends with this object.
class CodexTalk {
 public:
  /// `codex` has the program in `argv`, and its folder and environment.
  static Result<CodexTalk> open(Runtime& runtime, Command codex,
                                const std::vector<std::string>& options = {});

  /// What Codex refuses is an `invalid_argument`, in its own words.
  Result<Json> ask(const std::string& method, Json parameters);
  /// Returns once it has gone.
  void close();

 private:
  explicit CodexTalk(Range server) : server_(std::move(server)) {}

  Range server_;
  std::string unread_;
  int requests_ = 0;
};

}  // namespace paddock::setup
