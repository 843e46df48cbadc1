#pragma once

#include "setup/codex_talk.hpp"

namespace paddock::setup {

/// Has Codex itself read and edit the text of a `config.toml`, which keeps the person's comments. It works on
/// a copy in a home of its own, so that it changes no file of the person's and finds no account.
class CodexEditor {
 public:
  /// `file` is named in errors.
  CodexEditor(std::filesystem::path file, std::string text);
  CodexEditor(const CodexEditor&) = delete;
  CodexEditor& operator=(const CodexEditor&) = delete;
  ~CodexEditor();

  /// Call it first.
  Result<Json> read();
  /// Null removes the key.
  void set(const Path& path, Json value);
  /// Whether there is a comment inside the array at that path, which an edit would lose.
  bool has_comment_in(const Path& path, Json array);
  /// The text with the edits made.
  Result<std::string> finish();

 private:
  Result<void> start();
  Result<std::string> edited(const Json& edits);
  Result<Json> ask(const std::string& method, Json parameters);

  std::filesystem::path file_;
  std::string text_;
  std::filesystem::path home_;
  Json edits_ = Json::array();
  Runtime runtime_;
  std::optional<CodexTalk> codex_;
};

}  // namespace paddock::setup
