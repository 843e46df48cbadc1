#include "cli/self_test.hpp"

#include <algorithm>
#include <future>
#include <paddock/runtime.hpp>

#include "cli/self_test_roles.hpp"
#include "containment/probe.hpp"
#include "json/json.hpp"
#include "os/host/console.hpp"
#include "os/host/host.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::cli::self_test {
namespace {

using json::Json;
using Deadline = os::Clock::time_point;

/// All containments are tried at once. Closing down after the last wait takes at most 4 s more.
constexpr Duration time_to_escape = std::chrono::seconds(15);
constexpr Duration time_to_end = std::chrono::seconds(5);
constexpr Duration short_grace{100};
/// Windows may release a dead process's locks a little later.
constexpr Duration time_to_unlock{500};

enum class Outcome {
  ended,
  escaped,      ///< As the docs say that it may.
  unconfirmed,  ///< Nothing survived, but Paddock could not tell.
  broken,
};

std::string name_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::ended: return "ended";
    case Outcome::escaped: return "escaped";
    case Outcome::unconfirmed: return "unconfirmed";
    case Outcome::broken: break;
  }
  return "broken";
}

struct Verdict {
  Outcome outcome = Outcome::broken;
  std::string detail{};
};

/// One escape under one containment, and the ways in which its range can end.
class Trial {
 public:
  Trial(Containment containment, Escape escape, Deadline escaped_by)
      : containment_(containment), escape_(escape), escaped_by_(escaped_by) {}

  Verdict by_stop() {
    Runtime runtime(runtime_options());
    auto range = runtime.start({.argv = leader_command(witness_.folder(), escape_.name)});
    if (!range) return {Outcome::broken, range.error().message};
    if (!witness_.await_escape(escaped_by_)) return never_began();
    range->stop();
    return judge(range->wait({.timeout = time_to_end}));
  }

  Verdict by_hosts_death() {
    {
      const Subprocess host(host_command(witness_.folder(), escape_.name, containment_));
      if (!witness_.await_escape(escaped_by_)) return never_began();
    }
    if (witness_.await_all_gone(os::from_now(time_to_end))) return {Outcome::ended};
    return {Outcome::broken, "a process outlived the host"};
  }

  Verdict by_closing_terminal() {
    Runtime runtime(runtime_options());
    const auto opened = runtime.open_terminal(
        "self-test", {.argv = leader_command(witness_.folder(), escape_.name)}, {.wait = Duration(0)});
    if (!opened) return {Outcome::broken, opened.error().message};
    if (!witness_.await_escape(escaped_by_)) return never_began();
    const Terminal& terminal = opened->terminal;
    for (Frame frame; !text::contains(frame.repaint, greeting);) {
      if (frame.last || os::Clock::now() >= escaped_by_)
        return {Outcome::broken, "the program's output did not reach the screen"};
      frame = terminal.frame(frame.number, os::until(escaped_by_));
    }
    return judge(terminal.close().range);
  }

 private:
  [[nodiscard]] RuntimeOptions runtime_options() const {
    return {.grace = short_grace, .containment = containment_, .state_folder = witness_.folder()};
  }

  static Verdict never_began() { return {Outcome::broken, "the trial's processes did not start in time"}; }

  [[nodiscard]] Verdict judge(const Status& status) const {
    if (witness_.await_all_gone(os::from_now(time_to_unlock))) {
      return status.confirmed_empty ? Verdict{Outcome::ended} : Verdict{Outcome::unconfirmed, status.detail};
    }
    if (!status.confirmed_empty) return {Outcome::broken, "a process survived; " + status.detail};
    if (status.proof == Proof::observed && escape_.may_elude_process_group)
      return {Outcome::escaped, "a known limit of process-group"};
    return {Outcome::broken, "a process survived a range that was said to be gone"};
  }

  Containment containment_;
  Escape escape_;
  Deadline escaped_by_;
  Witness witness_;
};

/// Why this machine does not offer it, if it does not. Any other failure will show in the trials.
std::optional<std::string> why_unavailable(Containment kind) {
  Runtime runtime({.containment = kind});
  const auto range =
      runtime.start({.argv = {text::from_path(os::own_program()), "--version"}, .timeout = time_to_end});
  if (range || range.error().code != ErrorCode::containment_unavailable) return std::nullopt;
  return range.error().message;
}

Json try_containment(Containment kind, Deadline escaped_by) {
  Json report{{"name", name(kind)}, {"available", true}, {"trials", Json::array()}};
  if (const auto why = why_unavailable(kind)) {
    report["available"] = false;
    report["why"] = *why;
    return report;
  }
  std::vector<std::pair<std::string_view, std::future<Verdict>>> trials;
  const auto begin = [&](std::string_view label, Escape escape, Verdict (Trial::*ending)()) {
    trials.emplace_back(
        label, std::async(std::launch::async, [=] { return (Trial(kind, escape, escaped_by).*ending)(); }));
  };
  Escape hardest_promised;
  for (const Escape& escape : escapes()) {
    begin(escape.name, escape, &Trial::by_stop);
    if (kind != Containment::process_group || !escape.may_elude_process_group) hardest_promised = escape;
  }
  begin("host is killed", hardest_promised, &Trial::by_hosts_death);
  begin("terminal is closed", hardest_promised, &Trial::by_closing_terminal);
  for (auto& [label, result] : trials) {
    const Verdict verdict = result.get();
    Json trial{{"name", label}, {"outcome", name_of(verdict.outcome)}};
    if (!verdict.detail.empty()) trial["detail"] = verdict.detail;
    report["trials"].push_back(std::move(trial));
  }
  return report;
}

bool has_passed(const Json& containments) {
  bool any_tried = false;
  for (const Json& containment : containments) {
    for (const Json& trial : containment["trials"]) {
      if (trial["outcome"] == name_of(Outcome::broken)) return false;
      any_tried = true;
    }
  }
  return any_tried;
}

/// In Markdown, for a bug report.
std::string as_table(const Json& report) {
  constexpr std::size_t label_width = 26;
  constexpr std::size_t outcome_width = 13;
  const auto cell = [](std::string words, std::size_t width) {
    words.resize(std::max(words.size(), width), ' ');
    return " " + words + " |";
  };
  std::vector<std::string> rows{"|" + cell("", label_width), "|" + cell(std::string(label_width, '-'), 0)};
  std::string notes;
  for (const Json& containment : report["containments"]) {
    const std::string title = containment["name"];
    if (containment.contains("why")) {
      notes += "- " + containment["why"].get<std::string>() + "\n";
      continue;
    }
    rows[0] += cell(title, outcome_width);
    rows[1] += cell(std::string(outcome_width, '-'), 0);
    std::size_t row = 2;
    for (const Json& trial : containment["trials"]) {
      const std::string label = trial["name"];
      if (row == rows.size()) rows.push_back("|" + cell(label, label_width));
      rows[row++] += cell(trial["outcome"], outcome_width);
      if (trial.contains("detail"))
        notes += "- " + title + ", " + label + ": " + trial["detail"].get<std::string>() + "\n";
    }
  }
  return "paddock " PADDOCK_VERSION " on " + report["system"].get<std::string>() + "\n\n" +
         text::join(rows, "\n") + "\n\n" + notes + (notes.empty() ? "" : "\n") +
         (report["passed"] ? "Passed.\n" : "FAILED: a guarantee is broken.\n");
}

}  // namespace

int run(const Doctor& options) {
  os::raise_descriptor_limit();  // The 256 that macOS gives are few for so many runtimes.
  const Deadline escaped_by = os::from_now(time_to_escape);
  std::vector<std::future<Json>> results;
  for (const Containment kind : containment::preference())
    results.push_back(std::async(std::launch::async, try_containment, kind, escaped_by));
  Json report{{"version", PADDOCK_VERSION}, {"system", system_name()}};
  for (auto& result : results) report["containments"].push_back(result.get());
  const bool passed = has_passed(report["containments"]);
  report["passed"] = passed;
  os::console::write(options.json ? json::dump(report) + "\n" : as_table(report));
  return passed ? 0 : 1;
}

}  // namespace paddock::cli::self_test
