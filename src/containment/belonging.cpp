#include "containment/belonging.hpp"

#include <algorithm>
#include <array>

#include "base/titles.hpp"
#include "os/file/file.hpp"
#include "os/ipc/pipe.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::containment {
namespace {

namespace fs = std::filesystem;

/// Starts of the options by which a program gets a browser or an office suite to itself. Such a one may
/// connect to the display all the same. The last two mark a browser's helpers, which go with that browser.
constexpr auto driving_options = std::to_array<std::string_view>(
    {"headless", "ozone-platform=headless", "remote-debugging-", "enable-automation", "test-type",
     "marionette", "juggler-pipe", "extensionTestsPath", "invisible", "type=", "contentproc"});

bool is_driving_option(std::string_view word) {
  const std::string_view option = word.substr(std::min(word.find_first_not_of('-'), word.size()));
  return option != word && std::ranges::any_of(driving_options, [&](std::string_view known) {
           return option.starts_with(known);
         });
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_display_socket(std::string_view path, const agent::Variables& variables) {
  const std::string_view named = file_name(variables["WAYLAND_DISPLAY"]);
  return text::contains(path, "/.X11-unix/X") || file_name(path).starts_with("wayland-") ||
         (!named.empty() && file_name(path) == named);
}

/// Of a display such as `localhost:10.0`, which ssh forwards.
std::optional<std::uint16_t> port_of_display(std::string_view display) {
  constexpr std::uint16_t first_port = 6000;
  const std::size_t colon = display.rfind(':');
  if (colon == 0 || colon == std::string_view::npos) return std::nullopt;
  display.remove_prefix(colon + 1);
  const auto number = text::to_number<std::uint8_t>(display.substr(0, display.find('.')));
  return number ? std::optional<std::uint16_t>(first_port + *number) : std::nullopt;
}

/// macOS does not show who has a window.
bool is_installed_application(const fs::path& file) {
  const fs::path folder = file.parent_path();
  const fs::path bundle = folder.parent_path().parent_path();
  return folder.filename() == "MacOS" && bundle.extension() == ".app" &&
         bundle.parent_path().filename() == "Applications";
}

/// As is an Xvfb that the agent's previous command has started. A range around our own says nothing.
bool is_in_another_range(os::Pid pid) {
  auto entry = os::inspect(pid);
  while (entry && entry->name != titles::keeper) entry = os::inspect(entry->parent);
  const auto is_it = [&](const os::ProcessEntry& ancestor, int /*distance*/) {
    return ancestor.id == entry->id;
  };
  return entry && !os::find_ancestor(is_it);
}

std::string start_of_file(const fs::path& file) {
  std::string content(std::size_t{256} << 10, '\0');
  const os::Handle opened = os::open_for_child(file, os::FileUse::read);
  content.resize(opened ? os::read_at(opened, 0, content).size() : 0);
  return content;
}

}  // namespace

Program Program::read(const os::ProcessEntry& entry) {
  // A driver puts its many options before the one that tells.
  Program program{entry, os::arguments_of(entry.id.pid, std::size_t{32} << 10),
                  agent::Variables(entry.id.pid)};
  // After an exec since the snapshot, the old name and the new arguments would make a program that never ran.
  if (const auto now = os::inspect(entry.id.pid); now && now->id == entry.id && now->name != entry.name)
    return read(*now);
  if (program.arguments.size() == 1) {  // Browsers and ssh rewrite theirs as a single string.
    const std::string title = program.arguments.front();
    const auto words = text::split(title, ' ');
    program.arguments.assign(words.begin(), words.end());
  }
  return program;
}

bool Program::is_called(std::string_view name) const {
  constexpr std::size_t longest_kernel_name = 15;
  return (!arguments.empty() && file_name(arguments.front()) == name) ||
         entry.name.substr(0, longest_kernel_name) == name.substr(0, longest_kernel_name);
}

std::string Program::line() const { return arguments.empty() ? entry.name : text::join(arguments, " "); }

std::string Program::value_of(std::string_view option) const {
  const auto found = std::ranges::find(arguments, option);
  return arguments.end() - found > 1 ? *std::next(found) : "";
}

const Program* Belonging::parent_of(const Program& program) const {
  const auto parent =
      std::ranges::find(range_, program.entry.parent, [](const Program& each) { return each.entry.id.pid; });
  return parent == range_.end() || os::is_older(program.entry, parent->entry) ? nullptr : &*parent;
}

bool Belonging::is_driven(const Program& program) const {
  // A parent that runs another program, such as a server with `--headless`, may open a window for the person.
  const Program* const launcher = launcher_of(program);
  return std::ranges::any_of(program.arguments, is_driving_option) ||
         (launcher != nullptr && is_driven(*launcher));
}

const Program* Belonging::launcher_of(const Program& program) const {
  const Program* const parent = parent_of(program);
  if (parent == nullptr || parent->is_called("bwrap")) return parent;
  const fs::path folder = os::program_of(program.entry.id.pid).parent_path();
  const bool is_own_folder = !folder.empty() && folder.filename() != "bin";
  return is_own_folder && folder == os::program_of(parent->entry.id.pid).parent_path() ? parent : nullptr;
}

bool Belonging::range_holds(std::uint64_t socket) {
  if (!held_) {
    held_.emplace();
    for (const Program& member : range_) {
      for (const os::LocalSocket& each : sockets_.of(member.entry.id)) held_->insert(each.id);
    }
  }
  return held_->contains(socket);
}

bool Belonging::uses_outside_display(const Program& program) {
  for (const os::LocalSocket& socket : sockets_.of(program.entry.id)) {
    if (is_display_socket(socket.peers_path, program.variables) && !range_holds(socket.peer) &&
        !is_in_another_range(os::listener_at(socket.peers_path)))
      return true;
  }
  if (const auto port = port_of_display(users_["DISPLAY"]))
    return os::ports_reached_by(program.entry.id).contains(*port);
  return is_installed_application(os::program_of(program.entry.id.pid));
}

bool Belonging::is_seen(const Program& program) {
  // One that is exiting has no arguments left to tell by.
  const bool is_exiting = program.entry.memory_bytes == 0;
  return !is_exiting && uses_outside_display(program) && !is_driven(program);
}

bool Belonging::has_outside_client(const std::vector<os::LocalSocket>& own) {
  return std::ranges::any_of(own, [this](const os::LocalSocket& socket) {
    return !socket.path.empty() && socket.peer != 0 && !range_holds(socket.peer);
  });
}

bool Belonging::is_usual_tmux_socket(const std::string& path) const {
  const fs::path socket = text::to_path(path);
  const fs::path folder = text::to_path(users_["TMUX_TMPDIR"].empty() ? "/tmp" : users_["TMUX_TMPDIR"]);
  std::error_code unknown;
  return socket.filename() == "default" &&
         fs::equivalent(socket.parent_path().parent_path(), folder, unknown);
}

/// A master has overwritten the arguments that would show whether its path was given or configured.
bool Belonging::is_usual_control_path(const std::string& path) const {
  const std::string home(users_["HOME"]);
  if (path.starts_with(home + "/.ssh/")) return true;
  const std::string config = start_of_file(text::to_path(home + "/.ssh/config"));
  return std::ranges::any_of(text::split(config, '\n'), [&](std::string_view line) {
    constexpr std::string_view key = "controlpath";
    line = text::trim(line);
    if (!text::lower(line).starts_with(key)) return false;
    line.remove_prefix(std::min(line.find_first_not_of(" \t=\"", key.size()), line.size()));
    const std::string fixed(line.substr(0, line.find_first_of("%$\"")));
    return path.starts_with(fixed.starts_with('~') ? home + fixed.substr(1) : fixed);
  });
}

bool Belonging::is_usual_gnupg_home(const Program& program) const {
  std::string own = program.value_of("--homedir");
  if (own.empty()) own = program.variables["GNUPGHOME"];
  const std::string usual(users_["GNUPGHOME"].empty() ? std::string(users_["HOME"]) + "/.gnupg"
                                                      : std::string(users_["GNUPGHOME"]));
  std::error_code unknown;
  return own.empty() || fs::equivalent(text::to_path(own), text::to_path(usual), unknown);
}

bool Belonging::is_shared(const Program& program) {
  const auto keeps_usual = [&](std::string_view variable) {
    return program.variables[variable].empty() || program.variables[variable] == users_[variable];
  };
  const bool is_tmux = program.entry.name.starts_with("tmux");
  const bool is_screen = program.is_called("SCREEN");
  const bool is_zellij = program.is_called("zellij") && !program.value_of("--server").empty();
  const bool is_ssh = program.is_called("ssh");
  const bool is_ssh_agent = program.is_called("ssh-agent");
  const bool is_gpg_agent = program.is_called("gpg-agent");
  if (!is_tmux && !is_screen && !is_zellij && !is_ssh && !is_ssh_agent && !is_gpg_agent) return false;

  // These may hide their descriptors.
  if ((is_screen && keeps_usual("SCREENDIR")) || (is_zellij && keeps_usual("ZELLIJ_SOCKET_DIR")) ||
      (is_gpg_agent && is_usual_gnupg_home(program)) ||
      (is_ssh_agent && !users_["SSH_AUTH_SOCK"].empty() && program.value_of("-a") == users_["SSH_AUTH_SOCK"]))
    return true;
  const std::vector<os::LocalSocket> own = sockets_.of(program.entry.id);
  if (own.empty()) return program.is_called("tmux: server");  // The system shows no sockets.
  const auto is_usual = [&](const os::LocalSocket& socket) {
    return socket.listens &&
           ((is_tmux && is_usual_tmux_socket(socket.path)) || (is_ssh && is_usual_control_path(socket.path)));
  };
  return std::ranges::any_of(own, is_usual) || has_outside_client(own);
}

}  // namespace paddock::containment
