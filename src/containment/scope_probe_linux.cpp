#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "base/immortal.hpp"
#include "base/titles.hpp"
#include "containment/cgroup_tree.hpp"
#include "containment/scope_linux.hpp"
#include "os/host/host.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"

namespace paddock::containment::scope {
namespace {

struct Manager {
  std::string socket;
  os::ProcessId process;
  std::string tree;
};

tl::unexpected<Error> no_manager(std::string why) {
  return fail(ErrorCode::containment_unavailable, std::move(why));
}

/// Hosts often strip the environment, so the usual place is tried too.
Result<std::string> find_socket() {
  const std::string usual = "/run/user/" + std::to_string(::geteuid());
  for (const std::string& folder : {os::variable("XDG_RUNTIME_DIR").value_or(usual), usual}) {
    std::string socket = folder + "/systemd/private";
    if (folder.starts_with('/') && ::access(socket.c_str(), W_OK) == 0) return socket;
  }
  return no_manager("no systemd user manager has a socket in " + usual + " or $XDG_RUNTIME_DIR");
}

Result<Manager> identify(const std::string& socket) {
  const os::Handle connection = os::connect_local_socket(socket);
  ucred peer{};
  socklen_t size = sizeof peer;
  if (!connection || ::getsockopt(connection.fd(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    return os::cannot("reach the user manager at " + socket, os::last_error(),
                      ErrorCode::containment_unavailable);
  }
  if (peer.uid != ::geteuid()) return no_manager("the manager at " + socket + " is another user's");
  // To a manager in another pid namespace, our keeper's number would mean a stranger.
  const auto entry = os::inspect(peer.pid);
  if (!entry) return no_manager("the user manager is outside this pid namespace");
  const auto home = cgroup::of(peer.pid);
  if (!home) return no_manager("no cgroup v2 mount holds the user manager");
  return Manager{socket, entry->id, cgroup::name(*home) == "init.scope" ? cgroup::parent(*home) : *home};
}

Result<Manager> find_manager() {
  static auto& mutex = immortal<std::mutex>();
  static auto& known = immortal<Result<Manager>>(no_manager({}));
  const auto socket = find_socket();
  if (!socket) return fail(socket.error());
  const std::lock_guard lock(mutex);
  if (!known || known->socket != *socket || !os::is_alive(known->process)) known = identify(*socket);
  return known;
}

/// A connection on which a manager that has hung owes an answer.
struct Suspicion {
  std::mutex mutex;
  os::Handle question;
};

Suspicion& the_suspicion() {
  static auto& suspicion = immortal<Suspicion>();
  return suspicion;
}

bool still_hangs() {
  Suspicion& suspicion = the_suspicion();
  const std::lock_guard lock(suspicion.mutex);
  pollfd answer{suspicion.question.fd(), POLLIN, 0};
  if (suspicion.question && ::poll(&answer, 1, 0) == 0) return true;
  suspicion.question.close();
  return false;
}

/// A scope would take the keeper out of the range that we are in.
bool is_inside_a_range() {
  const std::string own = cgroup::of(os::own_pid()).value_or("");
  if (std::ranges::any_of(text::split(own, '/'), cgroup::is_paddocks)) return true;
  for (auto above = os::inspect(::getppid()); above; above = os::inspect(above->parent)) {
    if (above->name == titles::keeper) return true;
  }
  return false;
}

}  // namespace

Result<Candidate> probe(Plan plan) {
  const auto manager = find_manager();
  if (!manager) return fail(manager.error());
  if (still_hangs()) return no_manager("the user manager has not answered since it hung");
  static const bool nested = is_inside_a_range();
  if (nested) return no_manager("this Paddock runs inside another's range, and stays there");
  if (auto usable = cgroup::check_controllers(plan, manager->tree, "cgroup.controllers"); !usable) {
    return fail(usable.error());
  }
  plan.manager = manager->socket;
  return Candidate{.plan = std::move(plan), .manager_pid = manager->process.pid};
}

void suspect_of_hanging(const std::string& socket) {
  using namespace std::string_view_literals;
  constexpr auto greeting = "\0AUTH\r\n"sv;  // In D-Bus: "which ways to log in are there?"
  Suspicion& suspicion = the_suspicion();
  const std::lock_guard lock(suspicion.mutex);
  suspicion.question = os::connect_local_socket(socket);
  ::send(suspicion.question.fd(), greeting.data(), greeting.size(), MSG_NOSIGNAL);
}

void remove_if_unmanaged(const std::string& folder) {
  const std::string_view unit = cgroup::name(folder);
  const std::size_t from = unit.rfind('-') + 1;
  const auto pid = text::to_number<os::Pid>(unit.substr(from, unit.rfind('.') - from));
  const auto manager = pid ? os::inspect(*pid) : std::nullopt;
  if (!pid || !unit.ends_with(".scope") || (manager && !manager->zombie)) return;
  ::rmdir((folder + "/keeper").c_str());
  ::rmdir(folder.c_str());
}

std::optional<std::string> managers_tree() {
  const auto manager = find_manager();
  return manager ? std::optional(manager->tree) : std::nullopt;
}

}  // namespace paddock::containment::scope
