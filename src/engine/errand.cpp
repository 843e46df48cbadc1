#include "engine/errand.hpp"

#include <algorithm>

#include "agent/codex.hpp"
#include "base/titles.hpp"
#include "containment/spared.hpp"
#include "engine/client.hpp"
#include "engine/custody.hpp"
#include "engine/stand_ins.hpp"
#include "os/file/file.hpp"
#include "os/host/host.hpp"
#include "os/ipc/pipe.hpp"
#include "os/system/clock.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::engine {
namespace {

namespace fs = std::filesystem;

bool is_keeper(const os::ProcessEntry& entry) {
  return entry.name == titles::keeper || os::command_line(entry.id.pid, 32).starts_with("paddock-ke");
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

/// The watcher does not stay in the command's folder.
Words with_whole_paths(Words options) {
  constexpr std::string_view takes_path =
      " --root --runroot --tmpdir --volumepath --imagestore --network-config-dir ";
  for (std::size_t at = 0; at < options.size(); ++at) {
    const std::size_t sign = options[at].find('=');
    if (!text::lists_word(takes_path, options[at].substr(0, sign))) continue;
    std::string& word = options.at(sign == std::string::npos ? ++at : at);
    std::error_code unknown;
    word = word.substr(0, sign + 1) +
           text::from_path(fs::absolute(text::to_path(word.substr(sign + 1)), unknown));
  }
  return options;
}

std::string chat_above(const std::vector<os::ProcessId>& keepers) {
  // An agent inherits the variables of another that started it, so only all together name its chat.
  const Words ids{os::variable("CLAUDE_CODE_SESSION_ID").value_or(""), agent::codex_chat().value_or(""),
                  os::variable("OPENCODE_SESSION_ID").value_or("")};
  if (ids != Words(ids.size())) return text::join(ids, " ");
  const auto keeper = os::inspect(keepers.back().pid);
  const os::ProcessId host = (keeper ? os::inspect(keeper->parent) : keeper).value_or(os::ProcessEntry()).id;
  return std::to_string(host.pid) + "-" + std::to_string(host.start);
}

/// A pipe or a device has nothing for a second reader, who would also rob the first.
bool can_be_read_twice(const std::string& file) {
  std::error_code absent;
  return file != "-" && !file.starts_with("/dev/") && !file.starts_with("/proc/") &&
         !fs::is_other(text::to_path(file), absent);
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
             : Words{program} + with_whole_paths(options);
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

std::optional<Errand> Errand::begin(const fs::path& home, const fs::path& program,
                                    const std::string& client_name, const Words& arguments,
                                    const Words& environment) {
  const auto call = Invocation::of(client_name, arguments);
  const auto keepers = call && !home.empty() ? keepers_above() : std::vector<os::ProcessId>();
  const auto self = os::inspect(os::own_pid());
  if (keepers.empty() || !self) return std::nullopt;
  const fs::path client = client_name == "docker-compose" ? find_client("docker", environment) : program;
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
  errand.what_ = client_name + (call->kind == Invocation::Kind::compose ? " compose " : " ") + call->verb;
  if (engine->empty()) {
    errand.give_up("its engine is on another machine");
    return std::nullopt;
  }
  claim.folder = text::from_path(folder);
  claim.chat = chat_above(keepers);
  const bool names_it = call->verb == "run" && call->name.empty();
  const std::string name = names_it ? random_name() : call->name;
  (call->kind == Invocation::Kind::run ? claim.name : claim.one_off_name) = name;
  if (names_it)
    errand.arguments_.insert(errand.arguments_.begin() + static_cast<std::ptrdiff_t>(call->after_verb),
                             "--name=" + name);
  if (const auto asked_at = os::Clock::now(); !errand.note_what_runs()) {
    // An engine that refuses us refuses the command too. One that is slow may yet serve it.
    if (os::since(asked_at) < time_to_answer) return std::nullopt;
    if (!names_it || call->kind != Invocation::Kind::run) {
      errand.give_up("its engine was too slow to say what ran before");
      return std::nullopt;
    }
  }
  errand.compose_ = Words{text::from_path(program)} + call->engine_options + call->compose;
  return errand.file.save() ? std::optional(std::move(errand)) : std::nullopt;
}

void Errand::give_up(std::string why) {
  file.claim.engine.clear();
  file.claim.shares_containers = false;
  file.claim.wards = {{{.name = "of " + what_, .state = Container::State::left, .detail = std::move(why)}}};
  file.save();
}

bool Errand::note_what_runs() {
  wire::Claim& claim = file.claim;
  if (call_.kind == Invocation::Kind::start) {
    const Words inspection{"container", "inspect", "--format", "{{.ID}}", "--"};
    claim.ids = lines_of(run_client(claim.engine + inspection + call_.operands, claim.environment));
    if (claim.ids.empty()) return false;
  }
  for (wire::Claim& earlier : kin_of(claim)) {
    if (earlier.engine != claim.engine || !review(earlier)) continue;
    std::ranges::copy_if(earlier.wards, std::back_inserter(claim.earlier), [](const wire::Ward& ward) {
      return ward.container.state == Container::State::running;
    });
  }
  const Words alive{"ps", "--format", "{{.Names}}", "--filter=status=running", "--filter=status=paused"};
  const Answer running = run_client(claim.engine + alive, claim.environment);
  claim.running_before = lines_of(running);
  claim.shares_containers =
      claim.name.empty() && !claim.running_before.empty();  // Until a review knows better.
  for (const wire::Ward& run : claim.earlier) std::erase(claim.running_before, run.container.name);
  claim.began_at = now();
  return running.succeeded;
}

bool Errand::find_services() {
  if (call_.kind != Invocation::Kind::compose) return true;
  wire::Claim& claim = file.claim;
  // The range's one request to end reaches this client too, and so it gets a second chance.
  Answer model;
  for (int tries = 0; tries < 2 && !model.succeeded && std::ranges::all_of(call_.files, can_be_read_twice);
       ++tries)
    model = run_client(compose_ + Words{"config"} + call_.operands, environment_);
  // Compose writes its model in one form, with those services and all that they depend on.
  std::string section;
  for (const std::string& line : lines_of(model)) {
    std::string bare = line;
    std::erase_if(bare, [](char c) { return c == '"' || c == '\''; });
    if (!line.starts_with(' ')) section = line;
    if (line.starts_with("name: ")) claim.project = bare.substr(bare.find(' ') + 1);
    if (section == "services:" && line.find_first_not_of(' ') == 2 && bare.ends_with(':'))
      claim.services.push_back(bare.substr(2, bare.size() - 3));
  }
  if (!call_.with_dependencies && !call_.operands.empty()) claim.services = call_.operands;
  if (call_.verb == "run" && !call_.operands.empty()) std::erase(claim.services, call_.operands.front());
  if (claim.project.empty()) give_up("its project could not be read");
  return !claim.project.empty();
}

}  // namespace paddock::engine
