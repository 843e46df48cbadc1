#include "containment/spared.hpp"

#include <algorithm>
#include <array>

#include "agent/errands.hpp"
#include "containment/lineage.hpp"
#include "os/process/traces.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::containment {
namespace {

constexpr auto key_agents = std::to_array<std::string_view>({"ssh-agent", "gpg-agent"});

constexpr auto window_programs = std::to_array<std::string_view>(
    {"brave", "brave-browser", "chrome", "chromium", "chromium-browser", "epiphany", "falkon", "firefox",
     "firefox-bin", "firefox-esr", "google-chrome", "google-chrome-stable", "librewolf", "microsoft-edge",
     "msedge", "opera", "qutebrowser", "vivaldi-bin",
     // Editors.
     "clion", "code", "code-insiders", "code-oss", "codium", "cursor", "emacs", "geany", "gedit",
     "gnome-text-editor", "goland", "gvim", "idea", "kate", "mousepad", "pycharm", "sublime_text", "webstorm",
     "windsurf", "zed", "zed-editor"});

/// Starts of the arguments that mean no window of a person's: it is headless, or driven by a program, or one
/// of a browser's helpers, which is spared only with that browser.
constexpr auto impersonal_options = std::to_array<std::string_view>(
    {"headless", "ozone-platform=headless", "remote-debugging-", "enable-automation", "test-type",
     "marionette", "juggler-pipe", "extensionTestsPath", "type=", "contentproc", "batch", "nw",
     "no-window-system"});

/// What a process is running.
class Program {
 public:
  // A driver puts its many options before the one that tells. Browsers rewrite theirs as a single string.
  explicit Program(const os::ProcessEntry& entry)
      : kernels_name_(entry.name), line_(os::command_line(entry.id.pid, std::size_t{32} << 10)) {
    // After an exec since the snapshot, the old name and the new arguments would make a program that never
    // ran.
    if (const auto now = os::inspect(entry.id.pid); now && now->name != kernels_name_) *this = Program(*now);
  }

  [[nodiscard]] const std::string& line() const { return line_; }

  [[nodiscard]] bool is_called(std::string_view name) const {
    constexpr std::size_t longest_kernel_name = 15;
    const std::string_view path = std::string_view(line_).substr(0, line_.find(' '));
    return path.substr(path.rfind('/') + 1) == name ||
           kernels_name_.substr(0, longest_kernel_name) == name.substr(0, longest_kernel_name);
  }

  [[nodiscard]] bool is_personal() const {
    const auto named = [this](std::string_view name) { return is_called(name); };
    // Each of these two servers renames itself, and so differs from its clients.
    if (is_called("tmux: server") || is_called("SCREEN") || std::ranges::any_of(key_agents, named))
      return true;
    // One that is exiting has no arguments left to tell by.
    return !line_.empty() && std::ranges::any_of(window_programs, named) &&
           std::ranges::none_of(text::split(line_, ' '), is_impersonal);
  }

 private:
  static bool is_impersonal(std::string_view word) {
    const std::string_view option = word.substr(std::min(word.find_first_not_of('-'), word.size()));
    return option != word && std::ranges::any_of(impersonal_options, [&](std::string_view known) {
             return option.starts_with(known);
           });
  }

  std::string kernels_name_;
  std::string line_;
};

bool has(const std::vector<os::ProcessId>& list, const os::ProcessId& id) {
  return std::ranges::find(list, id) != list.end();
}

}  // namespace

bool Spared::is_errand(const os::ProcessEntry& entry, const std::string& line,
                       const os::ProcessTable& members) {
  // One that a running command is waiting for is that command's, and ends with it.
  const auto parent =
      std::ranges::find_if(members, [&](const auto& each) { return each.id.pid == entry.parent; });
  const auto keeper = os::inspect(os::own_pid());
  if (parent != members.end() && (!keeper || keeper->session == entry.session)) return false;
  if (!before_) before_.emplace(os::own_pid());
  return (rules_.installers && agent::is_installer(line)) ||
         (rules_.personal && agent::is_hooks_work(agent::Variables(entry.id.pid), *before_));
}

os::ProcessTable Spared::with_offspring(const os::ProcessTable& members,
                                        std::vector<os::ProcessId> roots) const {
  os::ProcessTable spared;
  const auto is_offspring = [&](const os::ProcessEntry& entry) {
    if (entry.id.pid == leader_) return false;
    if (has(roots, entry.id) || (service_ && !os::is_older(entry, *service_))) return true;
    const os::Pid author = os::author_of_mark(entry.id.pid);
    return author != 0 && std::ranges::find(roots, author, &os::ProcessId::pid) != roots.end();
  };
  // An agent among the offspring has given its own a mark of its own.
  for (std::size_t count = 0; count < roots.size(); roots = ids(spared)) {
    count = roots.size();
    spared = os::with_descendants(members, is_offspring);
  }
  return spared;
}

os::ProcessTable Spared::take_from(os::ProcessTable& members) {
  if (!has_rules()) return {};
  std::vector<SparedProgram> chosen;
  const os::ProcessTable in_own_right = os::with_descendants(members, [&](const os::ProcessEntry& entry) {
    if (has(known_, entry.id)) return true;
    if (entry.zombie || entry.id.pid == leader_) return false;
    const Program program(entry);
    const auto named = [&](const std::string& name) { return program.is_called(name); };
    const bool is_service = rules_.personal && agent::is_shared_service(program.line());
    if (is_service && (!service_ || os::is_older(entry, *service_))) service_ = entry;
    const bool is_persons =
        (rules_.personal && program.is_personal()) || is_errand(entry, program.line(), members);
    if (!is_service && !is_persons && std::ranges::none_of(rules_.programs, named)) return false;
    chosen.push_back({entry.id, text::one_line(program.line().empty() ? entry.name : program.line())});
    return true;
  });
  os::ProcessTable spared = with_offspring(members, ids(in_own_right));
  for (SparedProgram& program : chosen) {
    const os::Pid parent = std::ranges::find(spared, program.id, &os::ProcessEntry::id)->parent;
    if (std::ranges::any_of(spared, [&](const auto& entry) { return entry.id.pid == parent; })) continue;
    // What it starts from now on is spared too, even if that loses its parent and falls to the keeper.
    os::put_mark(program.id, {.author = program.id.pid});
    programs_.push_back(std::move(program));
  }
  const auto known_before = std::exchange(known_, ids(spared));
  std::erase_if(members, [&](const os::ProcessEntry& entry) { return has(known_, entry.id); });
  std::erase_if(spared, [&](const os::ProcessEntry& entry) { return has(known_before, entry.id); });
  return spared;
}

std::vector<SparedProgram> Spared::programs() const {
  std::vector<SparedProgram> living = programs_;
  std::erase_if(living, [](const SparedProgram& program) { return !os::is_alive(program.id); });
  return living;
}

}  // namespace paddock::containment
