#include "setup/codex_editor.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "os/host/host.hpp"
#include "os/system/error.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::setup {
namespace {

Json edit_of(Path keys, Json value) {
  for (std::string& key : keys) key = Json(key).dump();
  return {{"keyPath", text::join(keys, ".")}, {"value", std::move(value)}, {"mergeStrategy", "replace"}};
}

}  // namespace

CodexEditor::CodexEditor(std::filesystem::path file, std::string text)
    : file_(std::move(file)), text_(std::move(text)) {}

CodexEditor::~CodexEditor() {
  if (codex_) codex_->close();
  std::error_code ignored;
  if (!home_.empty()) std::filesystem::remove_all(home_, ignored);
}

Result<void> CodexEditor::start() {
  std::error_code error;
  const std::filesystem::path temporary = std::filesystem::temp_directory_path(error);
  if (error) return os::cannot("find the folder for temporary files", error);
  home_ = temporary / ("paddock-" + os::random_token());
  if (auto stored = store(home_ / "project" / ".codex" / "config.toml", text_); !stored) return stored;
  return CodexTalk::open(
             runtime_,
             {.argv = {"codex"},
              .cwd = home_,
              .env = {{"CODEX_HOME", text::from_path(home_)}, {"CODEX_SQLITE_HOME", std::nullopt}}},
             {"--disable", "plugins"})
      .map([this](CodexTalk talk) { codex_ = std::move(talk); });
}

Result<Json> CodexEditor::ask(const std::string& method, Json parameters) {
  auto answer = codex_->ask(method, std::move(parameters));
  if (answer || answer.error().code != ErrorCode::invalid_argument) return answer;
  return fail(ErrorCode::refused, "Codex cannot edit " + text::from_path(file_) + ": " +
                                      text::replace_all(answer.error().message, text::from_path(home_),
                                                        text::from_path(file_.parent_path())));
}

// As the settings of a project that is not trusted, which Codex shows and does not apply. Applying them would
// fail if they named a file beside the real one.
Result<Json> CodexEditor::read() {
  auto answer = start().and_then([&] {
    return ask("config/read", {{"includeLayers", true}, {"cwd", text::from_path(home_ / "project")}});
  });
  if (!answer) return answer;
  for (const Json& layer : field(*answer, "layers")) {
    if (field(field(layer, "name"), "type") == "project") return field(layer, "config");
  }
  return fail(ErrorCode::refused,
              "cannot understand what 'codex app-server' says of " + text::from_path(file_));
}

void CodexEditor::set(const Path& path, Json value) { edits_.push_back(edit_of(path, std::move(value))); }

Result<std::string> CodexEditor::edited(const Json& edits) {
  const std::filesystem::path copy = home_ / "config.toml";
  return store(copy, text_)
      .and_then([&] { return ask("config/batchWrite", {{"edits", edits}}); })
      .and_then([&](const Json& /*status*/) { return load(copy); })
      .map([](const Content& content) { return content.value_or(""); });
}

bool CodexEditor::has_comment_in(const Path& path, Json array) {
  array.push_back("");
  const auto trial = edited(Json::array({edit_of(path, std::move(array))}));
  return !trial || std::ranges::count(*trial, '#') < std::ranges::count(text_, '#');
}

// Even with no edits, since only this tells of a file that cannot be parsed.
Result<std::string> CodexEditor::finish() {
  return edited(edits_).map([this](const std::string& after) {
    if (edits_.empty()) return text_;
    const std::string lines = text::replace_all(after, "\r\n", "\n");
    return text::contains(text_, "\r\n") ? text::replace_all(lines, "\n", "\r\n") : lines;
  });
}

}  // namespace paddock::setup
