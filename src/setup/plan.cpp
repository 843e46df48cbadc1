#include "setup/plan.hpp"

#include <span>

#include "base/failure.hpp"
#include "setup/host_command.hpp"
#include "text/path.hpp"

namespace paddock::setup {
namespace {

/// A running host writes its settings too. This narrows the time in which its change could be lost.
Result<void> swap_content(const std::filesystem::path& file, const Content& from, const Content& to) {
  const auto present = load(file);
  if (!present) return fail(present.error());
  if (*present != from) return fail(ErrorCode::refused, text::from_path(file) + " has changed meanwhile");
  return store(file, to);
}

tl::unexpected<Error> roll_back(std::span<const FileChange> done, Error error) {
  for (; !done.empty(); done = done.first(done.size() - 1)) {
    const FileChange& change = done.back();
    const auto restored = swap_content(change.file, change.after, change.before);
    if (!restored) error.message += "\nA change could not be undone: " + restored.error().message;
  }
  return fail(std::move(error));
}

}  // namespace

Result<void> carry_out(const Plan& plan) {
  for (std::size_t done = 0; done < plan.files.size(); ++done) {
    const FileChange& change = plan.files[done];
    const auto written = swap_content(change.file, change.before, change.after);
    if (!written) return roll_back(std::span(plan.files).first(done), written.error());
  }
  for (const Command& command : plan.commands) {
    const auto answer = ask_host(command);
    if (!answer) return roll_back(plan.files, answer.error());
  }
  return {};
}

}  // namespace paddock::setup
