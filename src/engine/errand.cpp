#include "engine/errand.hpp"

#include <algorithm>

#include "containment/spared.hpp"
#include "engine/client.hpp"
#include "engine/custody.hpp"
#include "engine/stand_ins.hpp"
#include "os/file/file.hpp"
#include "os/host/host.hpp"
#include "os/ipc/pipe.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::engine {
namespace {

namespace fs = std::filesystem;

bool is_keeper(const os::ProcessEntry& entry) {
  return entry.name == "paddock-keeper" || os::command_line(entry.id.pid, 32).starts_with("paddock-ke");
}

/// Those above this process, the innermost first. None if it runs in a window, a multiplexer or a hook that
/// is the person's own, and only began in the range.
std::vector<os::ProcessId> keepers_above() {
  std::vector<os::ProcessId> keepers;
  os::ProcessTable between;
  os::find_ancestor([&](const os::ProcessEntry& ancestor, int /*distance*/) {
    if (is_keeper(ancestor)) keepers.push_back(ancestor.id);
    if (keepers.empty()) between.push_back(ancestor);
    return false;
  });
  if (keepers.empty()) return keepers;
  containment::Spared spared({.personal = true}, 0, agent::Variables(keepers.front().pid));
  return spared.take_from(between).empty() ? keepers : std::vector<os::ProcessId>();
}

enum class Make { docker, podman, other };

/// A script may be a test's mock, or lead anywhere, and so is asked nothing.
Make make_of(const fs::path& client) {
  std::error_code unknown;
  const std::string name = text::from_path(fs::canonical(client, unknown).filename());
  std::array<char, 1024> buffer{};
  const std::string_view start = os::read_at(os::open_for_child(client, os::FileUse::read), 0, buffer);
  if (start.starts_with("#!"))
    return text::contains(start, "Emulate Docker CLI using podman") ? Make::podman : Make::other;
  return name.starts_with("podman") ? Make::podman : Make::docker;
}

/// The variables by which a client finds its engine. They are written to a file, so none is a secret.
Words way_to_engine(Words environment) {
  std::erase_if(environment, [](const std::string& entry) {
    constexpr std::array wanted{"HOME=",       "PATH=",           "USER=",          "TMPDIR=",
                                "XDG_",        "DBUS_",           "DOCKER_CONFIG=", "DOCKER_API_VERSION=",
                                "CONTAINERS_", "CONTAINER_HOST=", "STORAGE_"};
    return std::ranges::none_of(wanted, [&](const char* start) { return entry.starts_with(start); });
  });
  return environment;
}

/// The start of a command line that will always reach the engine which this command reaches. Empty if that is
/// on another machine, and nothing if the client cannot say.
std::optional<Words> local_engine(const fs::path& client, Make make, const Words& options,
                                  const Words& environment) {
  const std::string program = text::from_path(client);
  if (make == Make::docker) {
    const Answer answer = run_client(
        Words{program} + options + Words{"context", "inspect", "--format", "{{.Endpoints.docker.Host}}"},
        environment);
    const std::string host(text::trim(answer.output));
    if (!answer.succeeded) return std::nullopt;
    return host.starts_with("unix://") ? Words{program, "--host", host} : Words();
  }
  const auto leads_away = [](const std::string& word) {
    return text::contains(word, "ssh://") || text::contains(word, "tcp://") || word == "-c" ||
           word.starts_with("--connection") || word.starts_with("--context");
  };
  const auto sets_one = [&](const std::string& entry) {
    return entry.starts_with("CONTAINER_CONNECTION=") ||
           (entry.starts_with("CONTAINER_HOST=") && leads_away(entry));
  };
  return std::ranges::any_of(options, leads_away) || std::ranges::any_of(environment, sets_one)
             ? Words()
             : Words{program} + options;
}

/// In place of the one that the engine would choose. A label or `--cidfile` would change the container's
/// settings.
std::string random_name() {
  std::string letters = os::random_token().substr(0, 10);
  for (char& digit : letters) digit = digit <= '9' ? static_cast<char>('g' + (digit - '0')) : digit;
  return "paddock_" + letters;
}

Words lines_of(const Answer& answer) {
  const auto lines = text::split(answer.output, '\n');
  return {lines.begin(), lines.end()};
}

}  // namespace

std::optional<Errand> Errand::begin(const fs::path& home, const std::string& client_name,
                                    const Words& arguments, const Words& environment) {
  const auto call = Invocation::of(client_name, arguments);
  const auto keepers = call && !home.empty() ? keepers_above() : std::vector<os::ProcessId>();
  const auto self = os::inspect(os::own_pid());
  if (keepers.empty() || !self) return std::nullopt;
  const fs::path client = find_client(client_name == "docker-compose" ? "docker" : client_name, environment);
  const Make make = make_of(client);
  const auto engine =
      make == Make::other ? std::nullopt : local_engine(client, make, call->engine_options, environment);
  // By its folder, an outer range knows to leave alone what an engine has running there.
  const auto make_folder = [&](const os::ProcessId& keeper) {
    return os::make_folders(claims_folder(home, keeper));
  };
  if (!engine || !std::ranges::all_of(keepers, make_folder)) return std::nullopt;

  const fs::path folder = claims_folder(home, keepers.front());
  Errand errand(
      {folder,
       {.engine = *engine, .environment = way_to_engine(environment), .client = self->id, .began_at = now()}},
      *call, arguments, environment);
  wire::Claim& claim = errand.file.claim;
  if (engine->empty()) {
    const std::string what =
        client_name + (call->kind == Invocation::Kind::compose ? " compose " : " ") + call->verb;
    claim.wards.push_back({{.name = "of " + what,
                            .state = Container::State::left,
                            .detail = "its engine is on another machine"}});
    errand.file.save();
    return std::nullopt;
  }
  claim.folder = text::from_path(folder);
  if (call->kind == Invocation::Kind::run) {
    claim.name = call->operands.empty() ? random_name() : call->operands.front();
    if (call->operands.empty())
      errand.arguments_.insert(errand.arguments_.begin() + static_cast<std::ptrdiff_t>(call->after_verb),
                               "--name=" + claim.name);
  }
  if (!errand.note_what_runs(folder)) return std::nullopt;
  errand.compose_ =
      Words{text::from_path(find_client(client_name, environment))} + call->engine_options + call->compose;
  return errand.file.save() ? std::optional(std::move(errand)) : std::nullopt;
}

bool Errand::note_what_runs(const fs::path& folder) {
  wire::Claim& claim = file.claim;
  if (call_.kind == Invocation::Kind::start) {
    const Words inspection{"container", "inspect", "--format", "{{.ID}}", "--"};
    claim.ids = lines_of(run_client(claim.engine + inspection + call_.operands, claim.environment));
    if (claim.ids.empty()) return false;
  }
  // The range may restart or replace its own.
  Words own;
  for (ClaimFile& earlier : ClaimFile::read_all(folder)) {
    if (earlier.claim.engine != claim.engine || !review(earlier.claim)) continue;
    for (const wire::Ward& ward : earlier.claim.wards) {
      if (ward.container.state == Container::State::running) own.push_back(ward.container.name);
    }
  }
  const Words alive{"ps", "--format", "{{.Names}}", "--filter=status=running", "--filter=status=paused"};
  const Answer running = run_client(claim.engine + alive, claim.environment);
  claim.running_before = lines_of(running);
  std::erase_if(claim.running_before,
                [&](const std::string& name) { return std::ranges::count(own, name) != 0; });
  claim.began_at = now();
  return running.succeeded;
}

void Errand::find_services() {
  if (call_.kind != Invocation::Kind::compose) return;
  wire::Claim& claim = file.claim;
  // Compose writes its model in one form, with those services and all that they depend on.
  std::string section;
  for (const std::string& line :
       lines_of(run_client(compose_ + Words{"config"} + call_.operands, environment_))) {
    std::string bare = line;
    std::erase_if(bare, [](char c) { return c == '"' || c == '\''; });
    if (!line.starts_with(' ')) section = line;
    if (line.starts_with("name: ")) claim.project = bare.substr(bare.find(' ') + 1);
    if (section == "services:" && line.find_first_not_of(' ') == 2 && bare.ends_with(':'))
      claim.services.push_back(bare.substr(2, bare.size() - 3));
  }
  if (!call_.with_dependencies && !call_.operands.empty()) claim.services = call_.operands;
  if (call_.verb != "run" || call_.operands.empty()) return;
  claim.one_off_service = call_.operands.front();
  std::erase(claim.services, claim.one_off_service);
}

}  // namespace paddock::engine
