#include "setup/settings.hpp"

#include "base/failure.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::setup {

Result<Settings> Settings::open(const std::filesystem::path& file, Dialect dialect,
                                const std::vector<Place>& places) {
  const auto refuse = [&](const std::string& why) {
    return fail(ErrorCode::invalid_argument,
                "cannot parse " + text::from_path(file) + ": " + why + ". Nothing was changed.");
  };
  auto content = load(file);
  if (!content) return fail(content.error());
  auto parsed = Document::parse(content->value_or(""), dialect);
  if (!parsed) return refuse(parsed.error().message);
  for (const auto& [path, type] : places) {
    if (parsed->has(path) && parsed->get(path).type() != type) {
      return refuse("'" + text::join(path, ".") + "' is not an " + Json(type).type_name());
    }
  }
  return Settings{file, std::move(*content), std::move(*parsed)};
}

void Settings::add_to(Plan& plan) const {
  if (summary.empty()) return;
  std::error_code absent;
  const bool goes = document.is_bare() && !std::filesystem::is_symlink(file, absent);
  plan.files.push_back({file, before, goes ? Content() : document.source(), summary});
}

}  // namespace paddock::setup
