#include <thread>

#include "cli/commands.hpp"
#include "cli/ps_table.hpp"
#include "cli/strays.hpp"
#include "cli/survey.hpp"
#include "os/host/console.hpp"
#include "os/host/host.hpp"
#include "os/terminal/raw_terminal.hpp"
#include "text/strings.hpp"

namespace paddock::cli {
namespace {

using json::Json;

Survey survey_for(const Ps& options) {
  if (!options.orphans) return Survey(Survey::Depth::with_processes);
  Survey survey(Survey::Depth::none);
  survey.all = {{"orphans", list_orphans()}};
  for (Json& orphan : survey.all["orphans"]) add_up_processes(orphan);
  return survey;
}

bool takes_escapes() { return os::output_is_terminal() && os::variable("TERM") != "dumb"; }

std::string for_a_person(const Survey& survey, const Ps& options) {
  const auto named_width = text::to_number<std::size_t>(os::variable("COLUMNS").value_or(""));
  const auto real_width = static_cast<std::size_t>(os::output_size().cols);
  std::string table =
      ps_table(survey.all, {options.all ? TableStyle::Shows::all_work : TableStyle::Shows::live_work,
                            real_width != 0 ? real_width : named_width.value_or(0),
                            takes_escapes() && !os::variable("NO_COLOR"), options.tree});
  if (!table.empty() || !survey.failures.empty()) return table;
  if (options.orphans) return "No agent that has gone has left anything running.\n";
  if (survey.all["jobs"].empty() && survey.all["terminals"].empty()) return "No jobs or terminals.\n";
  return "Nothing is running. --all shows what has finished.\n";
}

/// Draws over the last page. It sets no mode, so Ctrl-C leaves nothing to restore.
std::string as_page(const std::string& words) {
  const auto lines = text::split(words, '\n');
  const auto height = static_cast<std::size_t>(os::output_size().rows);
  const std::size_t shown = height < 3 || lines.size() < height ? lines.size() : height - 2;
  std::string page = "\x1b[H";
  for (std::size_t at = 0; at < shown; ++at) page.append("\x1b[K").append(lines[at]).append("\n");
  if (shown < lines.size()) page += "\x1b[K" + std::to_string(lines.size() - shown) + " more lines\n";
  return page + "\x1b[J";
}

int watch(const Ps& options) {
  // What is on the screen goes into the scrollback, and is not drawn over.
  if (takes_escapes() && !options.json)
    os::console::write(std::string(static_cast<std::size_t>(os::output_size().rows), '\n'));
  for (;; std::this_thread::sleep_for(std::chrono::seconds(1))) {
    const auto survey = survey_for(options);
    std::string words = options.json ? survey.all.dump(-1, ' ', true) + "\n" : for_a_person(survey, options);
    if (!options.json) {
      for (const Error& failure : survey.failures) words += "paddock: " + failure.message + "\n";
      words = takes_escapes() ? as_page(words) : words + "\n";
    }
    if (!os::console::write(words)) return 0;
  }
}

}  // namespace

int execute(const Ps& options) {
  if (options.orphans && !os::has_signals())
    return give_up(
        {ErrorCode::refused, "--orphans needs other processes' variables, which Windows does not show"});
  if (options.watch) return watch(options);
  const auto survey = survey_for(options);
  // In ASCII, since JSON would let through the controls that lie beyond it.
  os::console::write(options.json ? survey.all.dump(2, ' ', true) + "\n" : for_a_person(survey, options));
  for (const Error& failure : survey.failures) say(failure.message);
  return survey.failures.empty() ? 0 : request_failed;
}

}  // namespace paddock::cli
