#include <map>
#include <thread>

#include "cli/commands.hpp"
#include "cli/ps_table.hpp"
#include "cli/rows.hpp"
#include "cli/spared.hpp"
#include "control/client.hpp"
#include "os/host/console.hpp"
#include "os/host/host.hpp"
#include "os/terminal/raw_terminal.hpp"
#include "text/strings.hpp"

namespace paddock::cli {
namespace {

using json::Json;

struct Survey {
  Json all{{"jobs", Json::array()}, {"commands", Json::array()}, {"terminals", Json::array()}};
  std::vector<Error> failures;
};

void add_up_processes(Json& work) {
  if (!work.contains("processes")) return;
  for (const char* key : {"memory_bytes", "cpu_ms"}) {
    std::uint64_t sum = 0;
    for (const Json& process : work["processes"]) sum += process[key].get<std::uint64_t>();
    work[key] = sum;
  }
}

/// Adds the process tree, and what it uses now. A command without an id comes with its tree.
void measure(control::Client& server, Json& work) {
  if (rows::is_gone(work)) return;
  if (work.contains("job_id") || work.contains("terminal_id")) {
    const auto reply = server.ask("processes", {{"id", rows::id(work)}});
    if (!reply || reply->at("processes").empty()) return;
    work["processes"] = reply->at("processes");
  }
  add_up_processes(work);
}

Survey ask_all_servers() {
  Survey survey;
  std::map<std::int64_t, std::vector<std::pair<std::string, Json>>> by_server;
  const auto unanswered = control::Client::for_each([&](control::Client& server) {
    const auto listed = server.ask("list", {});
    if (!listed && !server.has_ended()) survey.failures.push_back(listed.error());
    if (!listed) return;
    for (const char* kind : {"jobs", "commands", "terminals"}) {
      for (Json work : listed->at(kind)) {
        work["server"] = server.pid();
        measure(server, work);
        by_server[server.pid()].emplace_back(kind, std::move(work));
      }
    }
  });
  survey.failures.insert(survey.failures.end(), unanswered.begin(), unanswered.end());
  for (auto& [server, rows] : by_server) {
    for (auto& [kind, work] : rows) survey.all[kind].push_back(std::move(work));
  }
  for (Json& spared : list_spared()) {
    add_up_processes(spared);
    survey.all["spared"].push_back(std::move(spared));
  }
  return survey;
}

bool takes_escapes() { return os::output_is_terminal() && os::variable("TERM") != "dumb"; }

std::string for_a_person(const Survey& survey, const Ps& options) {
  const auto named_width = text::to_number<std::size_t>(os::variable("COLUMNS").value_or(""));
  const auto real_width = static_cast<std::size_t>(os::output_size().cols);
  std::string table =
      ps_table(survey.all, {options.all ? TableStyle::Shows::all_work : TableStyle::Shows::live_work,
                            real_width != 0 ? real_width : named_width.value_or(0),
                            takes_escapes() && !os::variable("NO_COLOR")});
  if (!table.empty() || !survey.failures.empty()) return table;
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
    const auto survey = ask_all_servers();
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
  if (options.watch) return watch(options);
  const auto survey = ask_all_servers();
  // In ASCII, since JSON would let through the controls that lie beyond it.
  os::console::write(options.json ? survey.all.dump(2, ' ', true) + "\n" : for_a_person(survey, options));
  for (const Error& failure : survey.failures) say(failure.message);
  return survey.failures.empty() ? 0 : request_failed;
}

}  // namespace paddock::cli
