#include <cstdint>
#include <future>
#include <map>

#include "base/failure.hpp"
#include "cli/commands.hpp"
#include "cli/rows.hpp"
#include "cli/spared.hpp"
#include "cli/strays.hpp"
#include "cli/survey.hpp"
#include "ledger/history.hpp"
#include "os/host/console.hpp"
#include "text/strings.hpp"

namespace paddock::cli {

namespace {

int tell(const json::Json& gone, const json::Json& remaining) {
  namespace history = ledger::history;
  const json::Json& first = gone.empty() && !remaining.empty() ? remaining : gone;
  if (!first.empty()) {
    history::add(history::usual_file(),
                 {remaining.empty() ? history::Event::stopped : history::Event::unconfirmed,
                  {.id = first[0].at("pid").dump(), .label = first[0].at("command")},
                  "paddock stop"});
  }
  for (const auto& process : gone) os::console::write("stopped " + rows::process(process) + "\n");
  for (const auto& process : remaining) say("could not confirm the end of " + rows::process(process));
  return remaining.empty() ? 0 : request_failed;
}

/// Ranges nest, and the process belongs to the innermost, whose owner must learn of the stop. That one is the
/// smallest.
int stop_process(std::int64_t pid, std::optional<std::int64_t> only_server) {
  std::multimap<std::size_t, control::Client> holders;
  std::vector<Error> failures = control::Client::for_each([&](control::Client& server) {
    if (only_server.value_or(server.pid()) != server.pid()) return;
    const auto reply = server.ask("find_process", {{"pid", pid}});
    const std::size_t size = reply ? reply->at("range_size").get<std::size_t>() : SIZE_MAX;
    if (size != 0) holders.emplace(size, std::move(server));
  });
  bool cut_off = false;
  for (auto& [size, server] : holders) {
    const auto reply = server.ask("stop_process", {{"pid", pid}}, std::nullopt);
    cut_off = cut_off || (!reply && server.has_ended());
    if (!reply) failures.push_back(reply.error());
    if (!reply || reply->at("has") != true) continue;
    return tell(reply->at("gone"), reply->at("remaining"));
  }
  for (const auto stop_outside : {stop_spared, stop_orphan}) {
    if (const auto stopped = only_server ? std::nullopt : stop_outside(pid))
      return tell(json::describe(stopped->gone), json::describe(stopped->remaining));
  }
  if (cut_off) {
    say("a server ended before it answered, so what became of process " + std::to_string(pid) +
        " is not known");
    return request_failed;
  }
  say("no range of yours has a process " + std::to_string(pid) + ", so nothing was stopped. " +
      (failures.empty() ? "'paddock ps' shows what there is" : "But " + failures[0].message));
  return request_failed;
}

int stop_one(const Target& target) {
  if (const auto pid = text::to_number<std::uint32_t>(target.id)) return stop_process(*pid, target.server);
  const auto stopped =
      control::Client::find_holder(target.id, target.server).and_then([&](control::Client&& server) {
        return server.ask("stop", {{"id", target.id}}, std::nullopt);
      });
  if (!stopped) return give_up(stopped.error());
  os::console::write(rows::outcome(*stopped) + "\n");
  return rows::is_gone(*stopped) ? 0 : request_failed;
}

Target target_of(const json::Json& row) {
  Target target{rows::has_id(row) ? rows::id(row) : row.value("pid", json::Json(0)).dump(), std::nullopt};
  if (row.contains("server")) target.server = row["server"].get<std::int64_t>();
  return target;
}

/// Each by its id or pid. It says what is wrong with the rest, and then answers with false.
bool resolve(const Stop& options, std::vector<Target>& targets) {
  std::optional<Survey> taken;
  const auto survey = [&]() -> const Survey& { return taken ? *taken : taken.emplace(Survey::Depth::rows); };
  bool all_found = true;
  const auto add = [&](const Target& target) {
    const auto is_same = [&](const Target& other) {
      return other.id == target.id && other.server.value_or(0) == target.server.value_or(0);
    };
    if (std::ranges::none_of(targets, is_same)) targets.push_back(target);
  };
  for (const std::string& word : options.words) {
    const Target target{word, options.server};
    const auto holder = text::to_number<std::uint32_t>(word)
                            ? std::nullopt
                            : std::optional(control::Client::find_holder(word, options.server));
    const auto has_that_label = [&](const json::Json& row) {
      return !rows::is_gone(row) && row.value("label", "") == word;
    };
    if (!holder && std::ranges::any_of(survey().rows(), has_that_label)) {
      say(word + " is a label, and could be a pid too: give the id that ps shows");
      all_found = false;
      continue;
    }
    if (!holder || *holder) {
      add({word, holder ? std::optional((*holder)->pid()) : options.server});
      continue;
    }
    const auto row =
        holder->error().code == ErrorCode::unknown_id ? survey().row_called(target) : fail(holder->error());
    if (row) add(target_of(*row));
    if (!row)
      say(row.error().code == ErrorCode::unknown_id && !word.starts_with(':') ? holder->error().message
                                                                              : row.error().message);
    all_found = all_found && row;
  }
  if (!options.all) return all_found;
  for (const json::Json& row : survey().rows()) {
    const bool is_chosen = !options.server || row.value("server", std::int64_t{0}) == *options.server;
    if (is_chosen && !rows::is_gone(row) && row["state"] != "spared" &&
        (rows::has_id(row) || row.contains("pid")))
      add(target_of(row));
  }
  for (const Error& failure : survey().failures) say(failure.message);
  if (targets.empty() && survey().failures.empty()) say("nothing is in progress");
  return survey().failures.empty();
}

}  // namespace

int execute(const Stop& options) {
  if (options.words.empty() && !options.all) {
    say("stop needs an id, a pid, a label, :PORT or --all. See 'paddock stop --help'.");
    return own_failure;
  }
  std::vector<Target> targets;
  int status = resolve(options, targets) ? 0 : request_failed;
  // An agent's end takes its servers along, before they could answer for their jobs.
  const auto agents =
      std::ranges::stable_partition(targets, [](const Target& one) { return !one.id.starts_with("wrap-"); });
  // Each may take its whole grace period, and a server has room for only so many callers.
  constexpr std::size_t most_at_once = 32;
  std::vector<std::future<int>> stops;
  for (auto target = targets.begin(); target != targets.end();) {
    stops.push_back(
        std::async(targets.size() == 1 ? std::launch::deferred : std::launch::async, stop_one, *target++));
    if (stops.size() < most_at_once && target != agents.begin() && target != targets.end()) continue;
    for (auto& stop : std::exchange(stops, {})) status = std::max(status, stop.get());
  }
  return status;
}

}  // namespace paddock::cli
