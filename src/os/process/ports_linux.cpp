#include <unistd.h>

#include <algorithm>
#include <array>

#include "os/process/ports.hpp"
#include "os/process/proc_linux.hpp"
#include "os/process/sockets.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"

namespace paddock::os {
namespace {

using Inodes = std::set<std::uint64_t>;

enum class End { listening, far };

/// All there are in our own network namespace, since a port in another is not one that the caller could
/// reach. Nothing where the kernel keeps no such table, as under WSL 1.
std::optional<std::set<Listener>> tcp_sockets(End end) {
  std::optional<std::set<Listener>> sockets;
  static const bool is_wsl_1 =
      text::contains(read_file("/proc/sys/kernel/osrelease").value_or(""), "-Microsoft");
  if (is_wsl_1) return sockets;
  const std::string_view state = end == End::listening ? "0A" : "01";
  for (const char* name : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    const std::string table = read_file(name).value_or("");
    if (!sockets && !table.empty()) sockets.emplace();
    for (const auto row : text::split(table, '\n')) {
      // `sl local_address:port remote:port st queues timer retransmits uid timeout inode`
      const auto fields = text::split(row, ' ');
      if (fields.size() < 10 || fields[3] != state) continue;
      const std::string_view address = fields[end == End::listening ? 1 : 2];
      if (const auto port = text::to_number<std::uint16_t>(address.substr(address.find(':') + 1), 16))
        sockets->insert({*port, text::to_number<std::uint64_t>(fields[9]).value_or(0)});
    }
  }
  return sockets;
}

Listeners among(const Inodes& inodes, End end) {
  if (inodes.empty()) return {};
  auto all = tcp_sockets(end);
  if (!all) return {.are_some_hidden = true};
  std::erase_if(*all, [&](const Listener& socket) { return !inodes.contains(socket.identity); });
  return {std::move(*all)};
}

/// Root in a container may list the descriptors of a process whose links it may not read.
bool is_hidden(const ProcessEntry& process) {
  char first = 0;
  return process.unreadable ||
         (::readlink(proc_path(process.id.pid, "exe").c_str(), &first, 1) < 0 && errno == EACCES);
}

}  // namespace

Inodes socket_inodes(const ProcessId& process) {
  constexpr std::string_view socket_link = "socket:[";
  const std::string folder = proc_path(process.pid, "fd/");
  Inodes inodes;
  for (const auto& name : list_folder(folder)) {
    std::array<char, 64> buffer{};
    const auto size = ::readlink((folder + name).c_str(), buffer.data(), buffer.size());
    const std::string_view target(buffer.data(), size < 0 ? 0 : static_cast<std::size_t>(size));
    if (!target.starts_with(socket_link) || !target.ends_with(']')) continue;
    const auto digits = target.substr(socket_link.size(), target.size() - socket_link.size() - 1);
    if (const auto inode = text::to_number<std::uint64_t>(digits)) inodes.insert(*inode);
  }
  // The pid may have come to mean a stranger since it was listed.
  return inodes.empty() || exists(process) ? inodes : Inodes();
}

Listeners listeners_among(const ProcessTable& processes) {
  Inodes sockets;
  for (const auto& process : processes) sockets.merge(socket_inodes(process.id));
  Listeners listeners = among(sockets, End::listening);
  listeners.are_some_hidden = listeners.are_some_hidden || std::ranges::any_of(processes, is_hidden);
  return listeners;
}

std::optional<bool> is_port_taken(std::uint16_t port) {
  const auto all = tcp_sockets(End::listening);
  return all ? std::optional(std::ranges::count(*all, port, &Listener::port) != 0) : std::nullopt;
}

std::set<std::uint16_t> ports_reached_by(const ProcessId& process) {
  std::set<std::uint16_t> ports;
  for (const Listener& far : among(socket_inodes(process), End::far).seen) ports.insert(far.port);
  return ports;
}

}  // namespace paddock::os
