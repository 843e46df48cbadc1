#include <thread>

#include "base/failure.hpp"
#include "cli/survey.hpp"
#include "os/host/console.hpp"

namespace paddock::cli {
namespace {

/// Only its keeper can say so, and it says it in the ledger.
bool await_kept(const std::string& id) {
  const auto is_it = [&](const ledger::Record& record) { return record.name.id == id && record.is_kept; };
  for (const auto give_up_at = os::from_now(control::time_to_answer); os::Clock::now() < give_up_at;
       std::this_thread::sleep_for(Duration(5))) {
    if (std::ranges::any_of(ledger::read_records(), is_it)) return true;
  }
  return false;
}

/// When opencode quits, it sends TERM to every descendant of its servers.
bool is_opencodes_server(os::Pid server) {
  const auto entry = os::inspect(server);
  return entry && agent::Variables(server)["OPENCODE_PID"] == std::to_string(entry->parent) &&
         std::ranges::count(os::arguments_of(server), "mcp") != 0;
}

}  // namespace

Result<control::Client> follow_into_keeping(const std::string& id) {
  await_kept(id);
  return control::Client::find_holder(id, std::nullopt, control::Wanted::job);
}

int execute(const Keep& options) {
  Target target = options.target;
  const auto asked =
      find_work(target, control::Wanted::any).and_then([&](control::Client&& server) -> Result<json::Json> {
        if (is_opencodes_server(server.pid())) {
          return fail(ErrorCode::refused,
                      "opencode ends all that is below Paddock's tools when it quits. It can be kept if "
                      "opencode's own shell starts it");
        }
        return server.ask("keep", {{"id", target.id}});
      });
  if (!asked) return give_up(asked.error());
  if (!await_kept(target.id))
    return give_up(
        {ErrorCode::refused, "could not confirm that " + target.id + " is kept. It may have ended"});
  os::console::write(target.id + " is yours now, and outlives its agent. 'paddock stop " + target.id +
                     "' ends it\n");
  return 0;
}

}  // namespace paddock::cli
