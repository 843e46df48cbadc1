#include "base/immortal.hpp"
#include "containment/cgroup_tree.hpp"

#include <dirent.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "os/process/proc_linux.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"

namespace paddock::containment::cgroup {
namespace {

struct Mount {
  std::string root;  ///< The cgroup that is seen at `point`; empty for the top one.
  std::string point;
};

/// mountinfo writes a space as `\040`.
std::string unescape(std::string_view field) {
  std::string plain;
  for (std::size_t at = 0; at < field.size(); ++at) {
    const auto code = field[at] == '\\' ? text::to_number<int>(field.substr(at + 1, 3), 8) : std::nullopt;
    plain += code ? static_cast<char>(*code) : field[at];
    if (code) at += 3;
  }
  return plain;
}

bool is_cgroup2(const std::string& folder) {
  constexpr long magic = 0x63677270;
  struct statfs facts{};
  return ::statfs(folder.c_str(), &facts) == 0 && facts.f_type == magic;
}

std::vector<Mount> read_mounts() {
  std::vector<Mount> mounts;
  const std::string table = os::read_file("/proc/self/mountinfo").value_or("");
  for (const auto line : text::split(table, '\n')) {
    if (!text::contains(line, " - cgroup2 ")) continue;
    const auto fields = text::split(line, ' ');
    Mount mount{fields[3] == "/" ? "" : unescape(fields[3]), unescape(fields[4])};
    if (is_cgroup2(mount.point)) mounts.push_back(std::move(mount));  // Another mount may cover it.
  }
  return mounts;
}

bool is_delegated(const std::string& unit) {
  if (is_paddocks(name(unit))) return true;
  if (name(unit).starts_with("user@")) return false;  // Delegated, but to the user's manager.
  return std::ranges::any_of(std::array{"user.delegate", "trusted.delegate"}, [&](const char* attribute) {
    char flag = 0;
    return ::getxattr(unit.c_str(), attribute, &flag, 1) == 1 && flag == '1';
  });
}

bool claimed_by_systemd(const std::string& folder) {
  if (::access("/run/systemd/system", F_OK) != 0 && !text::contains(folder, ".slice/")) return false;
  for (std::string above = folder; !above.empty(); above = parent(above)) {
    if (above.ends_with(".scope") || above.ends_with(".service")) return !is_delegated(above);
  }
  return true;
}

void add_pids(const std::string& folder, std::vector<os::Pid>& pids) {
  const std::string lines = os::read_file(folder + "/cgroup.procs").value_or("");
  for (const auto line : text::split(lines, '\n')) pids.push_back(text::to_number<os::Pid>(line).value_or(0));
  for (const auto& child : children(folder)) add_pids(child, pids);
}

std::vector<os::Pid> sorted_pids(const std::string& folder) {
  std::vector<os::Pid> pids;
  add_pids(folder, pids);
  std::ranges::sort(pids);
  return pids;
}

}  // namespace

Result<std::string> of(os::Pid pid) {
  static const auto& mounts = immortal<std::vector<Mount>>(read_mounts());
  const std::string lines = os::read_file(os::proc_path(pid, "cgroup")).value_or("");
  for (const auto line : text::split(lines, '\n')) {
    if (!line.starts_with("0::/") || line.starts_with("0::/..")) continue;
    const std::string path(line == "0::/" ? "" : line.substr(3));
    for (const auto& [root, point] : mounts) {
      if ((path + "/").starts_with(root + "/")) return point + path.substr(root.size());
    }
  }
  return fail(ErrorCode::containment_unavailable, "no cgroup v2 mount holds this process");
}

Result<void> check_ours(const std::string& folder) {
  if (claimed_by_systemd(folder)) {
    return fail(ErrorCode::containment_unavailable,
                "systemd manages " + folder + " and has not delegated it");
  }
  if (::access(folder.c_str(), W_OK) != 0 || ::access((folder + "/cgroup.procs").c_str(), W_OK) != 0) {
    return os::cannot("write to " + folder, os::last_error(), ErrorCode::containment_unavailable);
  }
  return {};
}

std::string parent(const std::string& folder) {
  const auto slash = folder.rfind('/');
  return slash == std::string::npos ? "" : folder.substr(0, slash);
}

std::string_view name(std::string_view folder) { return folder.substr(folder.rfind('/') + 1); }

bool is_paddocks(std::string_view name) {
  constexpr std::size_t token_size = 16;
  return name.starts_with(prefix) && name.size() >= prefix.size() + token_size &&
         text::to_number<std::uint64_t>(name.substr(prefix.size(), token_size), 16);
}

std::vector<std::string> children(const std::string& folder) {
  std::vector<std::string> found;
  struct stat facts{};
  if (::stat(folder.c_str(), &facts) != 0 || facts.st_nlink == 2) return found;
  for (const auto& name : os::list_folder(folder)) {
    std::string path = folder + "/" + name;
    if (::stat(path.c_str(), &facts) == 0 && S_ISDIR(facts.st_mode)) found.push_back(std::move(path));
  }
  return found;
}

std::vector<std::string> controllers_for(const Plan& plan) {
  std::vector<std::string> needed;
  if (plan.memory_bytes != 0) needed.emplace_back("memory");
  if (plan.max_processes != 0) needed.emplace_back("pids");
  return needed;
}

Result<void> check_controllers(const Plan& plan, const std::string& folder, const char* file) {
  const std::string path = folder + "/" + file;
  for (const auto& controller : controllers_for(plan)) {
    const std::string listed = os::read_file(path).value_or("");
    if (std::ranges::count(text::split(text::trim(listed), ' '), controller) == 0) {
      return fail(ErrorCode::cap_unenforceable, "the " + controller + " controller is not in " + path);
    }
  }
  return {};
}

std::optional<std::uint64_t> value(std::string_view content, std::string_view key) {
  for (const auto line : text::split(content, '\n')) {
    const auto words = text::split(line, ' ');
    if (words.size() == 2 && words[0] == key) return text::to_number<std::uint64_t>(words[1]);
  }
  return std::nullopt;
}

bool is_empty(const std::string& folder) {
  const auto events = os::read_file(folder + "/cgroup.events");
  return events ? value(*events, "populated") == 0 : errno == ENOENT || errno == ENODEV;
}

void add_members(const std::string& folder, os::ProcessTable& table) {
  std::set<os::Pid> known;
  for (const auto& entry : table) known.insert(entry.id.pid);
  os::ProcessTable others;
  for (const os::Pid pid : sorted_pids(folder)) {
    if (auto entry = known.contains(pid) ? std::nullopt : os::inspect_listed(pid))
      others.push_back(std::move(*entry));
  }
  if (others.empty()) return;
  // A pid may have passed to a stranger before its start time was read. One that is still listed has not.
  const auto still_there = sorted_pids(folder);
  std::ranges::copy_if(others, std::back_inserter(table), [&](const auto& entry) {
    return std::ranges::binary_search(still_there, entry.id.pid);
  });
}

void kill(const std::string& folder) {
  if (os::write_file(folder + "/cgroup.kill", "1")) return;
  // Before Linux 5.14. Frozen processes cannot fork, and still die of KILL.
  os::write_file(folder + "/cgroup.freeze", "1");
  os::ProcessTable members;
  add_members(folder, members);
  for (const auto& member : members) os::send(member.id, {os::Signal::kill});
  os::write_file(folder + "/cgroup.freeze", "0");
}

bool remove(const std::string& folder) {
  for (const auto& child : children(folder)) remove(child);
  return ::rmdir(folder.c_str()) == 0 || errno == ENOENT;
}

}  // namespace paddock::containment::cgroup
