#include <set>

#include "base/failure.hpp"
#include "cli/commands.hpp"
#include "cli/rows.hpp"
#include "cli/survey.hpp"
#include "os/host/console.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::cli {

namespace {

/// The one that is called so, or that alone begins so.
Result<std::string> owner_called(std::string word) {
  constexpr std::string_view cut = "…";
  const Survey survey(Survey::Depth::rows);
  std::set<std::string> owners;
  for (const json::Json& row : survey.rows()) owners.insert(row.value("owner", ""));
  if (owners.contains(word)) return word;
  if (word.ends_with(cut)) word.resize(word.size() - cut.size());
  std::erase_if(owners, [&](const std::string& owner) { return word.empty() || !owner.starts_with(word); });
  if (owners.size() == 1) return *owners.begin();
  const std::string shown = "'" + text::one_line(word) + "'";
  if (!owners.empty())
    return fail(ErrorCode::refused,
                shown + " could mean " + text::one_line(text::join(owners, " or "), 1000));
  return fail(ErrorCode::unknown_id, "unknown owner " + shown + ". " +
                                         (survey.failures.empty() ? "'paddock ps' shows what there is"
                                                                  : "But " + survey.failures[0].message));
}

}  // namespace

int execute(const Archive& options) {
  const auto owner = owner_called(options.owner);
  if (!owner) return give_up(owner.error());
  std::size_t count = 0;
  bool all_gone = true;
  const auto failures = control::Client::for_each([&](control::Client& server) {
    const auto reply = server.ask("archive", {{"owner", *owner}}, std::nullopt);
    if (!reply) {
      say(reply.error().message);
      all_gone = false;
      return;
    }
    for (const auto& work : reply->at("stopped")) {
      os::console::write(rows::outcome(work) + "\n");
      all_gone = all_gone && rows::is_gone(work);
      ++count;
    }
  });
  for (const Error& failure : failures) say(failure.message);
  if (!failures.empty() || !all_gone) return request_failed;
  if (count == 0) say("'" + text::one_line(*owner) + "' had no job or terminal in progress");
  return 0;
}

}  // namespace paddock::cli
